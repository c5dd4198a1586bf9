"""Commands beside the main path also end by naming the next one."""

import json

import pytest


@pytest.fixture
def scored(cli, write):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    write("logs.jsonl", json.dumps({"id": "c1", "messages": messages}))
    write("labels.csv", "id,label\nc1,yes")
    write("evaluate/s.yaml", "resolution: {fallback: [refund-issued]}")
    cli("gold", "import", "labels.csv", "--name", "mine", "--logs", "logs.jsonl")
    cli("run", "logs.jsonl", "--suite", "s", "--release", "1")


@pytest.mark.parametrize(
    ("command", "following"),
    [
        ("show c1", "voirdire report --release 1"),
        ("schema", "voirdire schema schemas --json"),
        ("gold export mine --out votes.csv", "voirdire gold show mine"),
        ("run logs.jsonl --suite s --dry-run", "the same command, without --dry-run"),
        ("serve logs.jsonl --suite s --dry-run", "voirdire serve --suite s"),
    ],
)
def test_the_last_line_names_the_next_command(scored, cli, command, following):
    assert cli(*command.split()).stdout.splitlines()[-1] == f"Next: {following}"
