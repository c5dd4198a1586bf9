"""Verdicts as assessments on MLflow's traces, through the tracking server's REST API."""

import os
from collections.abc import Sequence
from functools import cached_property
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct, field
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from voirdire.encoding import digest
from voirdire.exports.otlp import PROTOBUF, attributes
from voirdire.exports.records import VerdictRecord
from voirdire.exports.server import DeliveryError, Server, Target, basic_authorization

_SESSION = "mlflow.trace.session"
_OWN = "voirdire"
_EXPERIMENTS_AT_ONCE = 1000

Answer = TypeVar("Answer", bound=Struct)


class _Assessment(Struct):
    assessment_id: str
    metadata: dict[str, str] = {}
    overrides: str | None = None
    valid: bool = True


class _Location(Struct):
    mlflow_experiment: dict[str, str] = {}


class _Trace(Struct):
    trace_id: str
    trace_location: _Location = field(default_factory=_Location)
    trace_metadata: dict[str, str] = {}
    assessments: list[_Assessment] = []

    @property
    def experiment(self) -> str:
        return self.trace_location.mlflow_experiment.get("experiment_id", "")


class _Experiment(Struct):
    experiment_id: str
    name: str


class _Found(Struct):
    """The answer to a search or a lookup, which leaves out what is empty."""

    experiments: list[_Experiment] = []
    next_page_token: str | None = None
    traces: list[_Trace] = []
    trace: "_Found | None" = None
    trace_info: _Trace | None = None


class _Stored(Struct):
    assessment: dict[str, Any]


class _Created(Struct):
    experiment_id: str


class Mlflow:
    """A conversation is a session or a trace. One that the server lacks gets a trace, with no transcript."""

    ADDRESS_VARIABLES = ("MLFLOW_TRACKING_URI",)
    at_once = 20

    def __init__(self, target: Target) -> None:
        self._name, self._id, workspace = (
            os.environ.get(f"MLFLOW_{name}", "").strip() or None
            for name in ("EXPERIMENT_NAME", "EXPERIMENT_ID", "WORKSPACE")
        )
        self.server = Server(
            target.url,
            _authorization() | ({"X-MLFLOW-WORKSPACE": workspace} if workspace else {}),
            keys="MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD",
            certificate="MLFLOW_TRACKING_SERVER_CERT_PATH",
            own_certificate=("MLFLOW_TRACKING_CLIENT_CERT_PATH", ""),
        )
        self._place = [self._name, self._id, workspace] if self._id or workspace else [self._name]
        self.identity = [target.url, *self._place]
        self._url, self._time = target.url, target.time

    def send(self, records: Sequence[VerdictRecord]) -> None:
        """The server is asked what it has, so that a verdict which it was sent before is replaced."""
        for conversation in dict.fromkeys(record.conversation for record in records):
            trace = self._find(conversation) or self._create(conversation)
            ours = {it.metadata.get("voirdire.id"): it for it in trace.assessments if not it.overrides}
            session = {_SESSION: conversation} if _SESSION in trace.trace_metadata else {}
            for record in (record for record in records if record.conversation == conversation):
                self._put(self._assessment(record, trace, session), ours.get(record.id))

    def _put(self, assessment: dict[str, Any], earlier: _Assessment | None) -> None:
        """An update cannot change who scored, but it alone leaves a person's override in force."""
        path = f"3.0/mlflow/traces/{quote(assessment['trace_id'], safe='')}/assessments"
        if earlier and not earlier.valid:
            assessment |= {
                "assessment_id": earlier.assessment_id,
                "rationale": assessment["rationale"] or "",
            }
            update = {"assessment": assessment, "update_mask": "feedback,rationale,metadata"}
            self._call("PATCH", f"{path}/{earlier.assessment_id}", _Stored, json=update)
            return
        if earlier:
            self._call("DELETE", f"{path}/{earlier.assessment_id}", _Found)
        self._call("POST", path, _Stored, json={"assessment": assessment})

    def _assessment(self, record: VerdictRecord, trace: _Trace, session: dict[str, str]) -> dict[str, Any]:
        value = {"pass": True, "fail": False}.get(record.verdict, record.value)
        source = "LLM_JUDGE" if record.grounds == "certificate" else "CODE"
        return {
            "assessment_name": record.question.replace(".", "_"),  # MLflow allows no full stop.
            "trace_id": trace.trace_id,
            "source": {"source_type": source, "source_id": record.scored_by or "voirdire"},
            "create_time": self._time.isoformat(),
            "last_update_time": self._time.isoformat(),
            "feedback": {"error": {"error_code": record.verdict.upper()}}
            if value is None
            else {"value": value},
            "rationale": record.reason,
            "metadata": record.provenance | session,
        }

    def _find(self, conversation: str) -> _Trace | None:
        """The session's first trace, where MLflow keeps a session's assessments, or else the trace."""
        own = set(filter(None, [self._named]))
        theirs = set() if self._name or self._id else {*self._active.values()} - own
        if trace := self._first_of(conversation, theirs):
            if other := self._first_of(conversation, theirs - {trace.experiment}):
                both = " and ".join(sorted((trace.experiment, other.experiment)))
                cause = f"MLflow has a session '{conversation}' in the experiments {both}."
                raise _refusal(cause, "Name one in MLFLOW_EXPERIMENT_ID or MLFLOW_EXPERIMENT_NAME.")
            return trace
        ids = [
            *filter(_is_trace_id, (conversation, f"tr-{conversation}")),
            f"tr-{self._id_for(conversation)}",
        ]
        return self._first_of(conversation, own) or next(filter(None, map(self._trace, ids)), None)

    def _first_of(self, session: str, experiments: set[str]) -> _Trace | None:
        mark = '"' if "'" in session else "'"
        if not experiments or {mark, "\\"} & {*session}:  # The filter's language has no escapes.
            return None
        query = {
            "locations": [
                {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": id_}}
                for id_ in sorted(experiments)
            ],
            "filter": f"metadata.`{_SESSION}` = {mark}{session}{mark}",
            "order_by": ["timestamp_ms ASC"],
            "max_results": 1,
        }
        return next(iter(self._call("POST", "3.0/mlflow/traces/search", _Found, json=query).traces), None)

    def _trace(self, trace_id: str) -> _Trace | None:
        """None too for one in a deleted experiment, where nobody would see a verdict."""
        found = self._call("GET", f"3.0/mlflow/traces/{trace_id}", _Found, allow=[404])
        trace = found.trace.trace_info if found.trace else None
        return trace if trace and trace.experiment not in self._deleted.values() else None

    def _create(self, conversation: str) -> _Trace:
        trace_id, time = self._id_for(conversation), int(self._time.timestamp() * 1e9)
        request = ExportTraceServiceRequest()
        request.resource_spans.add().scope_spans.add().spans.add(
            trace_id=bytes.fromhex(trace_id),
            span_id=bytes.fromhex(trace_id[:16]),
            name=conversation[:200],
            start_time_unix_nano=time,
            end_time_unix_nano=time,
            attributes=attributes({"session.id": conversation}),
        )
        headers = {**PROTOBUF, "x-mlflow-experiment-id": self._own_experiment}
        self.server.request(
            "POST", f"{self._url}/v1/traces", content=request.SerializeToString(), headers=headers
        )
        if trace := self._trace(f"tr-{trace_id}"):
            return trace
        raise DeliveryError(f"MLflow did not keep the trace for '{conversation}'.", None)

    def _id_for(self, conversation: str) -> str:
        return digest([*self._place, conversation])

    @cached_property
    def _active(self) -> dict[str, str]:
        return self._experiments("ACTIVE_ONLY")

    @cached_property
    def _deleted(self) -> dict[str, str]:
        return self._experiments("DELETED_ONLY")

    def _experiments(self, view: str) -> dict[str, str]:
        """Their ids, by name."""
        found: dict[str, str] = {}
        query = {"max_results": _EXPERIMENTS_AT_ONCE, "view_type": view}
        while True:
            page = self._call("POST", "2.0/mlflow/experiments/search", _Found, json=query)
            found |= {each.name: each.experiment_id for each in page.experiments}
            if not page.next_page_token:
                return found
            query["page_token"] = page.next_page_token

    @property
    def _named(self) -> str | None:
        """The id of the experiment that the environment names, or else of our own, if it exists yet."""
        if self._id and self._id not in self._active.values():
            raise _refusal(f"MLflow has no active experiment {self._id}.", "Check MLFLOW_EXPERIMENT_ID.")
        if self._id and self._name and self._active.get(self._name) != self._id:
            cause = "MLFLOW_EXPERIMENT_ID and MLFLOW_EXPERIMENT_NAME name different experiments."
            raise _refusal(cause, "Unset one.")
        return self._id or self._active.get(self._name or _OWN)

    @cached_property
    def _own_experiment(self) -> str:
        if existing := self._named:
            return existing
        if (name := self._name or _OWN) in self._deleted:
            remedy = (
                f"Run: mlflow experiments restore --experiment-id {self._deleted[name]}   "
                "Or name another in MLFLOW_EXPERIMENT_NAME."
            )
            raise _refusal(f"MLflow's experiment '{name}' has been deleted.", remedy)
        return self._call(
            "POST", "2.0/mlflow/experiments/create", _Created, json={"name": name}
        ).experiment_id

    def _call(self, method: str, path: str, gives: type[Answer], **sent: Any) -> Answer:
        answer = self.server.request(method, f"{self._url}/api/{path}", **sent)
        try:
            return msgspec.convert(self.server.json_in(answer, "MLflow 3"), gives)
        except msgspec.ValidationError:
            raise self.server.stranger(answer, "MLflow 3") from None


def _refusal(cause: str, remedy: str) -> DeliveryError:
    return DeliveryError(cause, remedy, HTTPStatus.CONFLICT)


def _is_trace_id(name: str) -> bool:
    return len(name) == 35 and name.startswith("tr-") and set(name[3:]) <= set("0123456789abcdef")


def _authorization() -> dict[str, str]:
    user, password, token = (
        os.environ.get(f"MLFLOW_TRACKING_{n}") for n in ("USERNAME", "PASSWORD", "TOKEN")
    )
    if user and password:
        return basic_authorization(user, password)
    return {"Authorization": f"Bearer {token.strip()}"} if token else {}
