import base64
import json

import pandas as pd
import pytest
from jsonschema import Draft202012Validator
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)

import voirdire
from support.builders import chat
from support.endpoint import Endpoint, Response
from support.released import IDS, run_release
from voirdire.exports import langfuse as langfuse_export
from voirdire.network import without_keys

pytestmark = pytest.mark.slow

VERDICTS = 12

# CreateScoreRequest, from the API definition that Langfuse 5.4's client is generated from.
TEXT = {"type": ["string", "null"]}
SCORE = Draft202012Validator(
    {
        "required": ["name", "value"],
        "additionalProperties": False,
        "properties": {
            **dict.fromkeys(
                ("id", "name", "traceId", "sessionId", "comment", "timestamp", "environment"), TEXT
            ),
            "value": {"type": ["string", "number"]},
            "dataType": {"enum": ["NUMERIC", "BOOLEAN", "CATEGORICAL"]},
            "metadata": {"type": "object"},
        },
        "oneOf": [{"required": ["traceId"]}, {"required": ["sessionId"]}],
        "if": {"properties": {"dataType": {"const": "CATEGORICAL"}}},
        "then": {"properties": {"value": {"type": "string"}}},
        "else": {"properties": {"value": {"type": "number"}}},
    }
)


class Langfuse(Endpoint):
    """As its API says: a score replaces one with the same id and timestamp. Version 4.16 takes no list."""

    room, takes_lists, rejects = 1000, True, ()

    def respond(self, request):
        if request.headers.get("authorization") != f"Basic {base64.b64encode(b'pk:sk-secret').decode()}":
            return Response(401, {"message": "Invalid credentials."})
        is_list = self.takes_lists and isinstance(request.body, list)
        scores = request.body if is_list else [request.body]
        if request.path != "/api/public/scores" or not all(map(SCORE.is_valid, scores)):
            return Response(400, {"message": "Invalid request data"})
        if len(self.scores) >= self.room:
            return Response(503, b"")
        kept = [score for score in scores if score["name"] not in self.rejects]
        self.scores |= {(score["id"], score["timestamp"]): score for score in kept}
        if rejected := len(scores) - len(kept):
            return Response(
                207, {"accepted": len(kept), "rejected": rejected, "errors": [{"message": "No."}]}
            )
        return Response(202, {"message": "Accepted"}) if is_list else Response(200, {"id": scores[0]["id"]})

    def values(self, name="resolved"):
        return {score["sessionId"]: score["value"] for score in self.scores.values() if score["name"] == name}


@pytest.fixture
def langfuse(monkeypatch):
    with Langfuse() as server:
        server.scores = {}
        monkeypatch.setenv("LANGFUSE_BASE_URL", server.url.removesuffix("v1"))
        monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", "pk")
        monkeypatch.setenv("LANGFUSE_SECRET_KEY", "sk-secret")
        yield server


@pytest.fixture
def export(cli, write):
    run_release(write)
    return lambda to, *more, **how: cli("export", "--release", "1.4", "--to", to, "--json", *more, **how)


@pytest.mark.parametrize(("name", "read"), [("v.csv", pd.read_csv), ("out/v.PARQUET", pd.read_parquet)])
def test_a_file_has_every_question_with_who_scored_and_on_what_grounds(export, workspace, name, read):
    assert export(name).json["sent"] == export(name).json["sent"] == VERDICTS
    table = read(name)
    assert table["question"].value_counts().to_dict() == {"resolved": 4, "kind": 4, "context-loss": 4}
    resolved = table[table["question"] == "resolved"]
    assert resolved[["verdict", "scored_by", "grounds"]].fillna("").to_numpy().tolist() == [
        ["pass", "marker", "certificate"],
        ["fail", "marker", "certificate"],
        ["pass", "ticket", "check"],
        ["unscored", "", ""],
    ]
    first = resolved.iloc[0]
    certificate = json.loads((workspace.root / first["certificate"]).read_text())
    assert (first["fingerprint"], first["gold_digest"]) == (
        certificate["fingerprint"],
        certificate["gold"]["digest"],
    )
    assert resolved.iloc[1]["conversation"] == ("'=stuck" if name == "v.csv" else "=stuck")
    assert table["id"].is_unique


def test_a_judge_without_a_certificate_is_not_exported(export, write, workspace):
    (workspace.certificates / "mine" / "resolved" / "marker.json").unlink()
    run_release(write, first="STUCK")
    voirdire.export("1.4", to=workspace.root / "v.csv")
    assert set(pd.read_csv("v.csv")["scored_by"].dropna()) == {"ticket", "kind", "context-loss"}


def test_langfuse_gets_each_score_once_and_a_changed_one_in_its_place(export, langfuse, write, workspace):
    assert [export("langfuse").json["sent"] for _ in range(2)] == [VERDICTS, 0]
    assert langfuse.values() == dict(zip(IDS, ["pass", "fail", "pass", "unscored"], strict=True))
    run_release(write, first="STUCK")
    assert export("langfuse").json["sent"] == 2
    assert export("langfuse", "--again").json["sent"] == len(langfuse.scores) == VERDICTS
    assert langfuse.values()["sorted"] == "fail"
    assert b"sk-secret" not in (workspace.state_folder() / "exports.sqlite").read_bytes()


def test_scores_can_go_on_traces(export, langfuse):
    export("langfuse", "--trace-ids")
    assert {score["traceId"] for score in langfuse.scores.values()} == set(IDS)


def test_a_failure_part_of_the_way_is_resumed(export, langfuse):
    langfuse.room, langfuse.takes_lists = 5, False
    assert "5 verdicts have arrived" in export("langfuse", status=3).text
    langfuse.room = 1000
    resumed = export("langfuse").json
    assert (resumed["already_sent"], resumed["sent"], len(langfuse.scores)) == (5, VERDICTS - 5, VERDICTS)


def test_a_wrong_or_missing_key_is_named(export, langfuse, monkeypatch):
    for key in ("wrong", ""):
        monkeypatch.setenv("LANGFUSE_SECRET_KEY", key)
        assert "LANGFUSE_SECRET_KEY" in export("langfuse", status=2).text
    assert len(langfuse.requests) == 1


@pytest.mark.parametrize("prefix", ["", "otlp:"])
def test_an_otlp_endpoint_gets_each_event_once(export, prefix):
    with Endpoint(lambda request: Response(200, b"")) as collector:
        for _ in range(2):
            export(prefix + collector.url.removesuffix("/v1"))
    [request] = collector.requests
    events = ExportLogsServiceRequest.FromString(request.raw).resource_logs[0].scope_logs[0].log_records
    first = {pair.key: pair.value.string_value or pair.value.double_value for pair in events[0].attributes}
    assert (request.path, len(events), first["gen_ai.conversation.id"]) == ("/v1/logs", VERDICTS, "sorted")
    assert (first["gen_ai.evaluation.score.value"], first["voirdire.grounds"]) == (1, "certificate")


@pytest.mark.parametrize(
    ("to", "said"),
    [
        ("mlfow", "Give mlflow, langfuse"),
        ("", "Give mlflow, langfuse"),
        ("mlflow", "Set MLFLOW_TRACKING_URI"),
        ("otlp:http://me:hunter2@127.0.0.1:9", "no password"),
    ],
)
def test_a_target_that_cannot_be_used_is_refused(export, monkeypatch, to, said):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    refusal = export(to, status=2).text
    assert said in refusal and "hunter2" not in refusal


@pytest.mark.parametrize("tool", ["mlflow", "langfuse", "otlp"])
def test_a_key_that_the_server_quotes_is_not_shown(export, monkeypatch, tool):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "hunter/2")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20hunter/2")
    monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", "pk")
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", "hunter/2")

    def quoting(request):
        said = f"{request.headers['authorization']} hunter%2F2 hunter\\/2 ".ljust(195, "x") + "hunter/2"
        return Response(400, said.encode())

    with Endpoint(quoting) as server:
        refusal = export(f"{tool}:{server.url}", status=2).text
    assert "[key]" in refusal and "hunt" not in refusal and "cGs6" not in refusal


def test_a_key_is_hidden_when_it_is_cut_short_or_part_of_a_cookie():
    keys = ["Bearer MadeUp0123456789abcdef", "session=Another0123; theme=dark"]
    assert without_keys("bad madeup0123456789a... or Another0123", keys) == "bad [key] or [key]"


@pytest.mark.parametrize("tool", ["langfuse", "otlp"])
@pytest.mark.parametrize("said", [{"message": "Sign in"}, {"success": False}, {"errors": ["No"]}])
def test_a_gateways_refusal_in_a_200_is_no_delivery(export, langfuse, tool, said):
    with Endpoint(lambda _: Response(200, said)) as server:
        assert "0 verdicts have arrived" in export(f"{tool}:{server.url}", status=2).text


def test_scores_go_in_lists_that_fit_the_servers_limit(export, langfuse, monkeypatch):
    export("langfuse")
    assert [len(request.body) for request in langfuse.requests] == [1, VERDICTS - 1]
    langfuse.requests.clear()
    monkeypatch.setattr(langfuse_export, "_MOST_BYTES", 2000)
    export("langfuse", "--again")
    assert max(len(request.raw) for request in langfuse.requests) <= 2000
    assert sum(len(request.body) for request in langfuse.requests) == VERDICTS


def test_scores_that_langfuse_rejects_are_sent_again(export, langfuse):
    langfuse.rejects = ["kind"]
    assert '"rejected": 4' in export("langfuse", status=2).text
    langfuse.rejects = []
    assert (export("langfuse").json["sent"], len(langfuse.scores)) == (VERDICTS - 1, VERDICTS)


def test_a_score_is_in_the_environment_of_its_traces_unless_one_is_named(cli, write, langfuse, monkeypatch):
    write("evaluate/s.yaml", "resolution: {fallback: [ticket-closed]}")
    named = {"a": "staging", "b": "Not Langfuse's"}
    logs = [chat(f"Hi {id}", "Hello", id=id, environment=name) for id, name in named.items()]
    voirdire.run(logs, suite="s", release="1")
    cli("export", "--release", "1", "--to", "langfuse")
    assert [score.get("environment") for score in langfuse.scores.values()] == ["staging", None]
    monkeypatch.setenv("LANGFUSE_TRACING_ENVIRONMENT", "production")
    cli("export", "--release", "1", "--to", "langfuse")
    assert {score["environment"] for score in langfuse.scores.values()} == {"production"}


def test_a_success_that_is_not_the_tools_own_is_no_delivery(export, langfuse):
    """`partial_success` is from opentelemetry-proto's ExportLogsServiceResponse."""
    partial = ExportLogsServiceResponse(partial_success={"rejected_log_records": 1, "error_message": "Full"})
    page = Response(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})
    answers = [
        *((tool, page, "sign-in page") for tool in ("mlflow", "langfuse", "otlp")),
        *((tool, Response(200, {"error": "Sign in"}), "Sign in") for tool in ("mlflow", "langfuse", "otlp")),
        *(
            ("mlflow", Response(200, odd), "does not answer as MLflow 3 does")
            for odd in (
                {"experiments": [{}]},
                {"experiments": 1},
                {"trace": []},
                {"trace": {"trace_info": {}}},
            )
        ),
        ("otlp", Response(200, partial.SerializeToString()), "rejected 1 of 12 verdicts: Full."),
        ("otlp", Response(200, {"partialSuccess": {"rejectedLogRecords": "12"}}), "rejected 12 of 12"),
    ]
    with Endpoint() as server:
        for tool, answer, said in answers:
            server.decide = lambda request, answer=answer: answer
            assert said in export(f"{tool}:{server.url}", status=2).text
        server.decide = lambda request: Response(200, {"partialSuccess": {"errorMessage": "Only a warning"}})
        assert export(f"otlp:{server.url}").json["sent"] == VERDICTS
