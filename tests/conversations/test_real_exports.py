"""Files that the real packages wrote, with the script in `real/make.py`."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from support.outlines import outline
from voirdire.conversations.logs import read
from voirdire.errors import InputError

REAL = Path(__file__).parent / "real"
OPENING = "user I want a refund. > assistant Which order? > user K7 > calls issue_refund"
REFUNDED = f'{OPENING} > tool {{"refund_id": 41}} > assistant Your refund is on its way.'
FAILED = f"{OPENING} > error timed out > assistant Your refund is on its way."


def outlines(source, **options):
    logs = read(source, **options)
    found = {conversation.id: outline(conversation) for conversation in logs}
    assert (logs.summary.warnings, logs.summary.fragments) == ([], None)
    return found


@pytest.mark.parametrize("name", ["mlflow.jsonl.gz", "mlflow.csv.gz"])
def test_an_mlflow_session_is_one_conversation(name):
    assert outlines(REAL / name) == {"refunded": REFUNDED, "failed": FAILED}
    metadata = next(iter(read(REAL / name))).metadata
    assert metadata.items() >= {"plan": "pro", "user_id": "ann"}.items()
    assert "resolved" not in json.dumps(metadata)


def test_mlflows_frame_with_fewer_columns():
    frame = pd.read_csv(REAL / "mlflow.csv.gz")
    assert outlines(frame.drop(columns="trace")) == {"refunded": REFUNDED, "failed": FAILED}
    assert set(outlines(frame.drop(columns=["trace", "spans"])).values()) == {
        "user I want a refund. > assistant Which order? > user K7 > assistant Your refund is on its way."
    }


def test_an_inspect_log_has_a_conversation_for_each_sample_and_epoch():
    found = outlines(REAL / "inspect.eval")
    assert found == outlines(REAL / "inspect.json.gz")
    assert {name.rpartition("-")[0]: said for name, said in found.items()} == {
        f"refunds-{sample}-{epoch}": said
        for sample, said in (("refunded", REFUNDED), ("failed", FAILED))
        for epoch in (1, 2)
    }
    metadata = next(iter(read(REAL / "inspect.eval"))).metadata
    assert metadata.items() >= {"plan": "pro", "task_id": "refunds refunded", "trial": 1}.items()
    assert metadata.keys().isdisjoint({"target", "scores"})


def test_an_older_inspect_archive_is_deflated_and_keeps_long_texts_apart(write):
    log = json.loads(gzip.decompress((REAL / "inspect.json.gz").read_bytes()))
    sample = log.pop("samples")[0] | {"attachments": {"a1": "I want a refund."}}
    sample["messages"][0]["content"] = "attachment://a1"
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(log))
        archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
    write("logs/old.eval", content.getvalue())
    assert list(outlines("logs").values()) == [FAILED]


@pytest.mark.parametrize("damage", [lambda it: it[:9000], lambda it: it[:1500] + bytes(99) + it[1599:]])
def test_a_damaged_inspect_archive_is_refused(damage, write):
    with pytest.raises(InputError, match=r"a\.eval: is a damaged Inspect log"):
        list(read(write("a.eval", damage((REAL / "inspect.eval").read_bytes()))))


@pytest.mark.slow
def test_forty_turns_survive_the_sdks_limit_on_attributes():
    turns = (
        f"user Q{n} > {f'calls issue_refund > tool R{n} > ' * (n % 2)}assistant A{n}" for n in range(1, 41)
    )
    assert outlines(REAL / "openinference.jsonl.gz") == {"long": " > ".join(turns)}


def test_a_bot_framework_transcript():
    assert outlines(REAL / "bot.transcript") == {
        "c1": 'user I want a refund. > assistant Which order? > user {"order":"K7"} > '
        "assistant [attachment: file label.pdf]"
    }
