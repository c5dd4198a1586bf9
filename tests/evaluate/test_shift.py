"""Runs whose users want other things than the gold set's."""

import pytest
from msgspec.structs import replace

from support.topics import BILLING, DELIVERY, about
from support.worlds import cases, store, suite
from voirdire import compare_releases
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold

pytestmark = pytest.mark.slow

GOLD = about(DELIVERY, cases(300))


@pytest.fixture
def certified(cli, gated):
    store("mine", GOLD, selection="random")
    cli("certify", "marker", "--gold", "mine")


def billing(rate, prefix="b", count=300):
    """The judge misses a third of these successes, and the ticket's field is missing."""
    return about(BILLING, cases(count, rate=rate, sensitivity=0.66, prefix=prefix, ticket=False))


def test_a_shift_withholds_the_rate_and_names_the_remedy(certified, score, cli):
    run = score(billing(0.9), "--release", "2")
    result = run["resolution"]
    assert (result["corrected_rate"], result["scored_by"]) == (None, {"marker": 300})
    assert (result["shift"]["state"], result["transfer"]["state"]) == ("shifted", "unproven")
    assert "voirdire audit --release 2 --suite s --for-rate" in " ".join(run["warnings"])
    text = cli("run", "logs.jsonl", "--suite", "s", "--release", "2").text
    assert result["shift"]["examples"][0]["request"] in text
    assert text.endswith("Next: voirdire audit --release 2 --suite s --for-rate")


def test_a_better_release_on_the_same_requests_is_corrected(certified, score):
    result = score(about(DELIVERY, cases(300, rate=0.9, prefix="t")))["resolution"]
    assert (result["shift"]["state"], result["transfer"]["state"]) == ("none", "holds")
    assert result["corrected_rate"]["value"] == pytest.approx(0.9, abs=0.02)


def test_gold_labels_on_the_half_that_did_not_shift_are_no_sample_of_the_run(certified, score):
    assert score(GOLD + billing(0.75))["resolution"]["corrected_rate"] is None


def test_a_shift_alone_does_not_fail_the_check_or_hide_a_later_fall(certified, score, cli):
    score(about(DELIVERY, cases(300, rate=0.8, prefix="t")), "--release", "1")
    score(billing(0.8), "--release", "2")
    change = compare_releases("1", "2").questions["resolved"]
    assert (change.decision, change.obstacle) == ("cannot tell", "shift")
    cli("report", "--release", "2", "--check")
    score(about(DELIVERY, cases(300, rate=0.5, prefix="u")), "--release", "3")
    assert "worse than in 1" in cli("report", "--release", "3", "--check", status=1).text


def test_like_runs_are_compared_on_raw_rates_even_from_a_published_report(certified, score, cli, workspace):
    score(billing(0.9), "--release", "1")
    cli("report", "--release", "1", "--no-transcripts")
    published = "".join(path.read_text() for path in (workspace.reports / "1").iterdir())
    assert "unproven on this traffic, whose users ask for other things" in published
    assert not any(word in published for word in ("invoice", "renewal", "receipt"))
    for path in workspace.root.glob(".voirdire/runs/1/*"):
        path.unlink()
    score(about(DELIVERY, cases(300, prefix="t")), "--release", "other")
    assert compare_releases("1", "other").questions["resolved"].obstacle == "shift"
    score(billing(0.5, "c"), "--release", "2")
    change = compare_releases("1", "2").questions["resolved"]
    assert (change.decision, change.unverified, change.corrected) == ("worse", True, False)
    cli("report", "--release", "2", "--check", status=1)


def test_an_earlier_run_is_not_corrected_with_a_gold_set_of_other_traffic(certified, score, cli, write):
    score(about(DELIVERY, cases(300, rate=0.6, prefix="t")), "--release", "1")
    store("recent", billing(0.5, "r", 400))
    write("evaluate/s.yaml", suite().replace("mine", "recent"))
    cli("certify", "marker", "--gold", "recent")
    score(billing(0.6), "--release", "2")
    change = compare_releases("1", "2")
    assert all(rate.low < 0.6 < rate.high for rate in (change.before_rate, change.after_rate))


@pytest.mark.parametrize(("rate", "state"), [(0.6, "holds"), (0.23, "unproven"), (0.03, "fails")])
def test_transfer_has_three_states(cli, gated, score, rate, state):
    store("mine", cases(500, false_positives=0.1))
    cli("certify", "marker", "--gold", "mine")
    result = score(cases(600, rate=rate, false_positives=0.1, prefix="t"))["resolution"]
    assert result["transfer"]["state"] == state
    assert list(result["scored_by"]) == ["ticket" if state == "fails" else "marker"]


class TestAnIdIsNotAConversation:
    @pytest.fixture
    def recorded(self, cli, write, gated):
        """Certifies a judge whose verdicts were recorded on `GOLD`."""

        def certified(*, transcripts):
            rows = [f"{each.conversation.id},{'yes' if each.resolved else 'no'}\n" for each in GOLD]
            write("judges/old.csv", "id,verdict\n" + "".join(rows))
            write("judges/old.yaml", "kind: recorded\nverdicts: old.csv\n")
            write("evaluate/s.yaml", suite("[old]"))
            ids = [each.conversation.id for each in GOLD]
            kept = [each.conversation if transcripts else None for each in GOLD]
            votes = [Vote(each.conversation.id, "pass" if each.resolved else "fail") for each in GOLD]
            store_gold(
                "mine", [Item(id_, id_, it, "random") for id_, it in zip(ids, kept, strict=True)], votes
            )
            cli("certify", "old", "--gold", "mine")

        return certified

    def test_labels_alone_give_error_rates_with_a_note(self, recorded, score):
        recorded(transcripts=False)
        correction = score(GOLD)["resolution"]["correction"]
        assert correction["method"] == "rogan-gladen"
        assert "Shift was not checked" in correction["note"]

    @pytest.mark.parametrize("transcripts", [True, False])
    def test_a_recorded_verdict_stays_with_its_transcript(self, recorded, score, transcripts):
        recorded(transcripts=transcripts)
        later = about(DELIVERY, cases(300, rate=0.2))
        for each in later:
            each.conversation = replace(each.conversation, messages=each.conversation.messages * 2)
        for _ in range(2):
            assert score(GOLD, "--release", "1")["resolution"]["scored_by"] == {"old": 300}
            run = score(later, "--release", "2", status=None)
            assert (run["resolution"]["scored_by"], run["resolution"]["raw_rate"]["value"]) == (
                {"ticket": 300},
                0.2,
            )
            assert "another conversation" in run["errors"][0]["reason"]
