"""SmolLM2-135M behind llama.cpp. Its verdicts are poor, so only the protocol is checked."""

import pytest

from support.builders import chat
from support.llama import CONTEXT_TOKENS, MODEL, llama_server
from voirdire.conversations.plain import write_jsonl
from voirdire.encoding import encode
from voirdire.goldsets.loading import load_gold

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def llama():
    with llama_server() as url:
        yield url


@pytest.fixture(autouse=True)
def judge(llama, write):
    # The penalty keeps so small a model from repeating itself until the cap.
    parameters = "{max_tokens: 300, repeat_penalty: 1.2}"
    keys = f"model: {MODEL}\nbase_url: {llama}\nparameters: {parameters}\nlogprobs: true\ntimeout: 600"
    write("judges/mini.yaml", f"kind: llm\n{keys}")


def test_certify_on_a_few_star_items(shared, workspace, write, cli):
    labels = load_gold("star-booking", workspace=workspace).labels(split="dev")
    labels.sort(key=lambda label: len(encode(label.item.conversation)))
    few = [label for answer in ("pass", "fail") for label in [x for x in labels if x.answer == answer][:2]]
    write_jsonl([label.item.conversation for label in few], workspace.root / "few.jsonl")
    write("few.csv", "\n".join(["id,label", *(f"{label.item.id},{label.answer}" for label in few)]))
    cli("gold", "import", "few.csv", "--name", "few", "--logs", "few.jsonl", "--dev-share", "0")

    (result,) = cli("certify", "mini", "--gold", "few", "--json", status=1).json
    assert result["decision"] != "certified"  # Four labels cannot be enough.
    assert sum(result[count] for count in ("tp", "fp", "fn", "tn", "abstained")) == 4
    assert cli("certify", "mini", "--gold", "few", "--dry-run", "--json").json["total"]["calls"] == 0


def test_a_verdict_has_a_confidence_and_real_token_counts(judged):
    result = judged([chat("Cancel my order.", "It is cancelled.")])
    assert result.verdict.outcome == "abstain" or 0 < result.verdict.confidence <= 1
    assert (result.usage.models, result.usage.dropped, result.usage.estimated) == ((MODEL,), (), False)


def test_a_transcript_that_does_not_fit_is_an_error_with_the_remedy(judged):
    found = judged([chat("Where is it? " * CONTEXT_TOKENS, "Here.")]).verdict
    assert found.outcome == "error"
    assert "transcript.max_chars" in found.reason
