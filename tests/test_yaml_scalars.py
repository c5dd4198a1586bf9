"""What YAML would make of 010, 1.10, 19:30 and no, and what the user meant."""

import pytest

from support.asking import judge_all
from support.builders import chat
from voirdire.judges.kinds import load_judge
from voirdire.llm.settings import ModelSettings
from voirdire.workspace.definitions import read_definition


@pytest.fixture
def check(write):
    return lambda condition: write("judges/k.yaml", f"kind: check\npasses_when:\n  {condition}\n")


@pytest.mark.parametrize(
    ("typed", "same", "different"),
    [
        ("010", ["010"], ["8", 8]),
        ("[1.10, 007]", ["1.10", 1.1, "007"], ["1.1", "7"]),
        ("19:30", ["19:30"], [1170]),
        ("0x1F", ["0x1F"], [31]),
        ("1_000", ["1_000"], ["1000"]),
        ("+4420", ["+4420"], ["4420"]),
        ("2026-01-05", ["2026-01-05"], ["2026-01-06"]),
        ("[on, off]", ["on", "OFF"], ["1", "no"]),
        ("=", ["="], ["x"]),
        (".inf", [".inf"], ["inf"]),
        ("yes", [True, "Yes", "true"], [False]),
        ("20.00", [20, "20", "20.00"], [2]),
    ],
)
def test_equals_means_what_was_typed(check, workspace, typed, same, different):
    check(f"all:\n  - metadata: code\n    equals: {typed}")
    outcomes = judge_all(workspace, [chat("a", "b", code=code) for code in same + different], "k").outcomes
    assert outcomes == ["pass"] * len(same) + ["fail"] * len(different)


@pytest.mark.parametrize("typed", ["1.10", "010", "no", "12:30", "2026-01-05"])
def test_text_is_kept_wherever_text_is_wanted(check, workspace, typed):
    check(f"user_says: {typed}\n  tool: [{typed}]")
    assert load_judge("k", workspace).describe()["condition"] == {"tool": [typed], "user_says": typed}


def test_values_that_were_read_rightly_keep_their_fingerprint(check, workspace):
    check("metadata: code\n  equals: [yes, 3.00, true]\n  handover: no\n  matches: {minimum: 0.50}")
    assert load_judge("k", workspace).describe()["condition"] == {
        "metadata": "code",
        "equals": [True, 3.0, True],
        "matches": {"minimum": 0.5},
        "handover": False,
    }


def test_numbers_stay_numbers_and_keys_stay_text(write):
    path = write(
        "m.yaml", "model: 4.10\ntimeout: 010\nparameters: {top_p: 0.50, cap: 1_000, on: no, 1.10: 01}"
    )
    settings = read_definition(path, ModelSettings)
    assert (settings.model, settings.timeout) == ("4.10", 10)
    assert settings.parameters == {"top_p": 0.5, "cap": 1000, "on": False, "1.10": "01"}


@pytest.mark.parametrize("schema", ["{const: no}", "{enum: [SE, NO]}"])
def test_no_in_a_schema_matches_false_and_the_word(check, workspace, schema):
    check(f"metadata: country\n  matches: {schema}")
    chats = [chat("a", "b", country=country) for country in (False, "NO", True, "DK")]
    assert judge_all(workspace, chats, "k").outcomes == ["pass", "pass", "fail", "fail"]
    assert "False" in str(load_judge("k", workspace).describe()["condition"])  # as its fingerprint has it
