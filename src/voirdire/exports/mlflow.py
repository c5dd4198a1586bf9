"""Verdicts as assessments on MLflow's traces, through the tracking server's REST API."""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from voirdire.encoding import digest
from voirdire.exports.otlp import PROTOBUF, attributes
from voirdire.exports.records import Record
from voirdire.exports.server import DeliveryError, Server, basic_authorization

_SESSION = "mlflow.trace.session"
_MOST_EXPERIMENTS = 1000


class Mlflow:
    """A conversation is a session or a trace. One that the server lacks gets a trace, with no transcript."""

    ADDRESS_VARIABLES = ("MLFLOW_TRACKING_URI",)
    at_once = 20

    def __init__(self, url: str, *, time: datetime, trace_ids: bool) -> None:
        keys = "MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        self.server = Server(url, _authorization(), keys=keys, certificate="MLFLOW_TRACKING_SERVER_CERT_PATH")
        self._experiment_name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
        self.identity = [url, self._experiment_name]
        self._url, self._time = url, time

    def send(self, records: Sequence[Record]) -> None:
        """The server is asked what it has, so that a verdict which it was sent before is replaced."""
        for conversation in dict.fromkeys(record.conversation for record in records):
            trace = self._find(conversation) or self._create(conversation)
            path = f"3.0/mlflow/traces/{quote(trace['trace_id'], safe='')}/assessments"
            known = {
                each.get("metadata", {}).get("voirdire.id"): each for each in trace.get("assessments", [])
            }
            session = {_SESSION: conversation} if _SESSION in trace.get("trace_metadata", {}) else {}
            for record in (record for record in records if record.conversation == conversation):
                if earlier := known.get(record.id):  # An update could not change who scored.
                    self._call("DELETE", f"{path}/{earlier['assessment_id']}")
                self._call("POST", path, json={"assessment": self._assessment(record, trace, session)})

    def _assessment(self, record: Record, trace: dict[str, Any], session: dict[str, str]) -> dict[str, Any]:
        value = {"pass": True, "fail": False}.get(record.verdict, record.value)
        source = "LLM_JUDGE" if record.grounds == "certificate" else "CODE"
        return {
            "assessment_name": record.question.replace(".", "_"),  # MLflow allows no full stop.
            "trace_id": trace["trace_id"],
            "source": {"source_type": source, "source_id": record.scored_by or "voirdire"},
            "create_time": self._time.isoformat(),
            "last_update_time": self._time.isoformat(),
            "feedback": {"error": {"error_code": record.verdict.upper()}}
            if value is None
            else {"value": value},
            "rationale": record.reason,
            "metadata": record.provenance | session,
        }

    def _find(self, conversation: str) -> dict[str, Any] | None:
        """The session's first trace, where MLflow keeps a session's assessments, or else the trace."""
        if self._searched and not set(conversation) & set("'\"\\"):  # The filter's language has no escapes.
            query = {
                "locations": self._searched,
                "filter": f"metadata.`{_SESSION}` = '{conversation}'",
                "order_by": ["timestamp_ms ASC"],
                "max_results": 1,
            }
            if found := self._call("POST", "3.0/mlflow/traces/search", json=query).get("traces"):
                return dict(found[0])
        own = [name for name in (conversation, f"tr-{conversation}") if _is_trace_id(name)]
        return next(filter(None, map(self._trace, [*own, f"tr-{self._id_for(conversation)}"])), None)

    def _trace(self, trace_id: str) -> dict[str, Any] | None:
        found = self._call("GET", f"3.0/mlflow/traces/{trace_id}", allow=[404])
        return dict(found["trace"]["trace_info"]) if "trace" in found else None

    def _create(self, conversation: str) -> dict[str, Any]:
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
        return digest([self._experiment_name, conversation])

    @cached_property
    def _experiments(self) -> dict[str, str]:
        found = self._call("POST", "2.0/mlflow/experiments/search", json={"max_results": _MOST_EXPERIMENTS})
        return {each["name"]: each["experiment_id"] for each in found.get("experiments", [])}

    @cached_property
    def _searched(self) -> list[dict[str, Any]]:
        ids = [id_ for name, id_ in self._experiments.items() if self._experiment_name in (None, name)]
        return [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": id_}} for id_ in ids]

    @cached_property
    def _own_experiment(self) -> str:
        if (name := self._experiment_name or "voirdire") in self._experiments:
            return self._experiments[name]
        return str(self._call("POST", "2.0/mlflow/experiments/create", json={"name": name})["experiment_id"])

    def _call(self, method: str, path: str, **sent: Any) -> dict[str, Any]:
        answer = self.server.request(method, f"{self._url}/api/{path}", **sent)
        try:
            return dict(answer.json())
        except (ValueError, TypeError):
            cause = f"{self.server.url.netloc} does not answer as MLflow 3 does."
            raise DeliveryError(cause, "Check the address.") from None


def _is_trace_id(name: str) -> bool:
    return len(name) == 35 and name.startswith("tr-") and set(name[3:]) <= set("0123456789abcdef")


def _authorization() -> dict[str, str]:
    user, password, token = (
        os.environ.get(f"MLFLOW_TRACKING_{n}") for n in ("USERNAME", "PASSWORD", "TOKEN")
    )
    if user and password:
        return basic_authorization(user, password)
    return {"Authorization": f"Bearer {token.strip()}"} if token else {}
