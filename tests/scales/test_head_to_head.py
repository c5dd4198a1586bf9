import json
import re
from statistics import fmean

import pytest
from msgspec.structs import replace

import voirdire
from support.endpoint import Endpoint
from support.rated import pairs, traffic, write_pair_judge
from voirdire.errors import InputError
from voirdire.goldsets.card import Card, QuestionCard
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold
from voirdire.scales.pairwise import sides

pytestmark = pytest.mark.slow

BEFORE = traffic(600, seed=2)
AFTER = [
    replace(new, id=old.id)
    for old, new in zip(BEFORE, traffic(600, seed=3, stars=(0.05, 0.1, 0.2, 0.3, 0.35)), strict=True)
]
TRUE_RATE = fmean({"a": 0, "tie": 0.5, "b": 1}[each.metadata["better"]] for each in pairs(BEFORE, AFTER))


def better(both):
    a, b = (json.loads(side.messages[-1].text)["truth"]["helpful"] for side in sides(both))
    return "a" if a > b else "b" if b > a else "tie"


def label_pairs(found):
    votes = [Vote(both.id, "value", "ann", question="better", value=better(both)) for both in found]
    items = [Item(both.id, both.id, both, "random") for both in found]
    store_gold(
        "mine", items, votes, questions={"better": QuestionCard(scale="pairwise")}, card=Card(dev_share=0)
    )
    assert voirdire.certify("j", gold="mine")[0].decision == "certified"


@pytest.fixture(autouse=True)
def releases(write):
    write("evaluate/s.yaml", "description: Only stores the conversations.")
    write_pair_judge(write, "j")
    label_pairs(pairs(traffic(200), traffic(200, seed=1)))
    voirdire.run(BEFORE, suite="s", release="1")
    voirdire.run([*AFTER, *traffic(3, seed=9)], suite="s", release="2")


def test_only_labels_make_a_win_better_and_the_count_can_make_a_loss_worse(cli, workspace):
    found = voirdire.compare_releases("1", "2", judge="j")
    result = found.head_to_head
    assert (found.decision, result.pairs, result.unpaired) == ("cannot tell", 600, 3)
    assert result.follows_position.low > 0.2
    assert result.raw_win_rate.low > 0.5 and result.corrected_win_rate is None
    said = cli("compare", "releases", "1", "2", "--judge", "j", "--require-better", status=1).text
    assert "from the pairs" in cli(*said.rpartition("Next: voirdire ")[2].split()).text
    drawn = voirdire.audit(release="2", against="1", judge="j", for_rate=True, size=200)
    asked = voirdire.load_gold(drawn.name).items.values()
    votes = [Vote(it.id, "value", "ann", question="better", value=better(it.conversation)) for it in asked]
    store_gold(drawn.name, [], votes)
    result = voirdire.compare_releases("1", "2", judge="j").head_to_head
    assert result.decision == "better"
    assert result.corrected_win_rate.low < TRUE_RATE < result.corrected_win_rate.high
    assert voirdire.audit(release="2", against="1", judge="j", for_rate=True, size=300).waiting == 0
    assert "1 loses to 2" in cli("compare", "releases", "2", "1", "--judge", "j", status=1).text


def test_labels_on_the_pairs_correct_it_whichever_side_came_first(workspace):
    voirdire.compare_releases("1", "2", pairs=workspace.root / "pairs.jsonl")
    written = list(voirdire.read(workspace.root / "pairs.jsonl"))
    assert 250 < sum(both.messages == old.messages for both, old in zip(written, BEFORE, strict=True)) < 350
    voirdire.sample_gold(workspace.root / "pairs.jsonl", name="drawn", size=150, pairwise=True)
    label_pairs([each.conversation for each in voirdire.load_gold("drawn").items.values()])
    result = voirdire.compare_releases("1", "2", judge="j").head_to_head
    assert "150 labels" in result.note
    assert result.corrected_win_rate.low < TRUE_RATE < result.corrected_win_rate.high


def test_conversations_of_one_scenario_are_paired_and_count_as_a_group():
    for release, found in (("3", traffic(40, seed=4)), ("4", traffic(44, seed=5))):
        grouped = [replace(each, metadata={"scenario": f"s{at % 4}"}) for at, each in enumerate(found)]
        voirdire.run(grouped, suite="s", release=release)
    result = voirdire.compare_releases("3", "4", judge="j").head_to_head
    assert (result.pairs, result.unpaired, result.decision) == (40, 4, "cannot tell")
    assert result.raw_win_rate.high - result.raw_win_rate.low > 0.6
    with pytest.raises(InputError, match="share an id or a scenario"):
        voirdire.compare_releases("1", "4", judge="j")


def test_pairs_that_share_only_an_id_are_counted(cli):
    def opened(old, text):
        return replace(old, messages=[replace(old.messages[0], text=text), *old.messages[1:]])

    voirdire.run(
        [*BEFORE[:7], *(opened(it, "Something else") for it in BEFORE[7:10])], suite="s", release="3"
    )
    said = cli("compare", "releases", "1", "3", "--judge", "j").text
    assert "3 pairs share an id but open with different requests" in said


def test_a_judge_that_the_gate_does_not_admit_compares_nothing(write):
    write("calibrate/policy.yaml", "score_floor: 0.999")
    with pytest.raises(InputError, match="may not compare releases"):
        voirdire.compare_releases("1", "2", judge="j")


def prefers_the_more_helpful(request):
    a, b = map(int, re.findall(r'"truth": \{"helpful": (\d)', request.body["messages"][-1]["content"]))
    return {"reason": "", "verdict": "a" if a > b else "b" if b > a else "tie"}


def test_a_model_is_called_twice_for_each_new_pair_after_its_canary(write):
    write("calibrate/policy.yaml", "canary_items: 4\nprobe_items: 2")
    voirdire.run([*AFTER[:10], BEFORE[10]], suite="s", release="3")
    with Endpoint(prefers_the_more_helpful) as server:
        write(
            "judges/m.yaml", f"kind: llm\nmodel: m\nbase_url: {server.url}\nprompt: |\n  Which helps more?\n"
        )
        assert voirdire.certify("m", gold="mine")[0].decision == "certified"
        server.requests.clear()
        for _ in range(2):
            result = voirdire.compare_releases("1", "3", judge="m").head_to_head
            assert (result.pairs, result.follows_position.value, len(server.requests)) == (
                11,
                0,
                2 * (4 + 10),
            )


def test_audit_and_compare_read_the_same_labels_alike_on_many_pairs():
    for release, seed in (("3", 6), ("4", 7)):
        many = [replace(each, id=f"c{at}") for at, each in enumerate(traffic(1000, seed=seed))]
        voirdire.run(many, suite="s", release=release)
    options = {"release": "4", "against": "3", "judge": "j", "gold": "mine", "for_rate": True, "size": 40}
    name = voirdire.audit(**options).name
    asked = voirdire.load_gold(name).items.values()
    votes = [Vote(it.id, "value", "ann", question="better", value=better(it.conversation)) for it in asked]
    store_gold(name, [], votes)
    compared = voirdire.compare_releases("3", "4", judge="j").head_to_head.verification
    assert compared.labels == 40 and voirdire.audit(**options).verification == compared
