"""Verdicts as `gen_ai.evaluation.result` events, for an OTLP/HTTP logs endpoint."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from urllib.parse import unquote

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from voirdire.exports.records import Record
from voirdire.exports.server import Server
from voirdire.verdicts import Verdict

PROTOBUF = {"Content-Type": "application/x-protobuf"}

_LABEL = "gen_ai.evaluation.score.label"
_HEADERS = "OTEL_EXPORTER_OTLP_HEADERS"

Attributes = Mapping[str, str | float | None]


class LogsEndpoint(Server):
    """Set up by OpenTelemetry's own environment variables."""

    def __init__(self, url: str) -> None:
        pairs = (pair.partition("=") for pair in os.environ.get(_HEADERS, "").split(","))
        headers = {name.strip(): unquote(value.strip()) for name, _, value in pairs if name.strip()}
        super().__init__(url, headers, keys=_HEADERS, certificate="OTEL_EXPORTER_OTLP_CERTIFICATE")

    def send(self, events: Iterable[LogRecord]) -> None:
        request = ExportLogsServiceRequest()
        group = request.resource_logs.add()
        group.resource.attributes.extend(attributes({"service.name": "voirdire"}))
        group.scope_logs.add().log_records.extend(events)
        url = self.url if self.url.path.strip("/") else self.url._replace(path="/v1/logs")
        self.request("POST", url.geturl(), content=request.SerializeToString(), headers=PROTOBUF)


class Otlp:
    ADDRESS_VARIABLES = ("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
    at_once = 500

    def __init__(self, url: str, *, time: datetime, trace_ids: bool) -> None:
        self.server = LogsEndpoint(url)
        self.identity = [url, os.environ.get(_HEADERS)]

    def send(self, records: Sequence[Record]) -> None:
        self.server.send(map(_event_of, records))


def evaluation_event(name: str, verdict: Verdict, more: Attributes) -> LogRecord:
    failed = verdict.outcome == "error"
    stated = {
        "gen_ai.evaluation.name": name,
        _LABEL: None if failed else str(verdict.shown),
        "gen_ai.evaluation.score.value": verdict.number,
        "gen_ai.evaluation.explanation": verdict.reason or None,
        "error.type": "judge_error" if failed else None,
    }
    return LogRecord(
        time_unix_nano=time.time_ns(),
        event_name="gen_ai.evaluation.result",
        attributes=attributes({**stated, **more}),
    )


def _event_of(record: Record) -> LogRecord:
    more = {
        **record.provenance,
        "gen_ai.conversation.id": record.conversation,
        "log.record.uid": record.id,
        "voirdire.judge": record.scored_by,
        "voirdire.turn": record.turn,
    }
    if record.verdict == "unscored":
        return evaluation_event(record.question, Verdict("abstain"), more | {_LABEL: "unscored"})
    verdict = Verdict(record.verdict, record.reason or "", value=record.value)
    return evaluation_event(record.question, verdict, more)


def attributes(values: Attributes) -> list[KeyValue]:
    def wrapped(value: str | float) -> AnyValue:
        if isinstance(value, str):
            return AnyValue(string_value=value)
        return AnyValue(int_value=value) if isinstance(value, int) else AnyValue(double_value=value)

    return [KeyValue(key=key, value=wrapped(value)) for key, value in values.items() if value is not None]
