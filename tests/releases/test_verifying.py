"""A release's life from the command line: witnesses, labels, the baseline, and a fresh clone."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

import voirdire
from support import rated
from support.labelling import add_questions
from support.releases import built, fill_in, truth_of
from support.worlds import MARKER_JUDGE, TICKET_CHECK, cases, logs, store, suite
from voirdire.evaluate import store as runs
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold

pytestmark = pytest.mark.slow

FOOLED = {"rate": 0.6, "false_positives": 0.7}


@pytest.fixture(autouse=True)
def certified(write):
    """The floor is low, so that a fooled release's labels do not also revoke the judge."""
    write("judges/marker.yaml", MARKER_JUDGE)
    write("judges/ticket.yaml", TICKET_CHECK)
    write("evaluate/s.yaml", suite(fallback="[]"))
    write("calibrate/policy.yaml", "precision_floor: 0.6")
    store("mine", cases(150, rate=0.8))
    voirdire.certify("marker", gold="mine")


@pytest.fixture
def ship(workspace):
    def run(release, count=600, prefix=None, **world):
        traffic = cases(count, **{"rate": 0.8} | world, prefix=prefix or f"r{release}-")
        voirdire.run(logs(workspace, traffic, f"{release}.jsonl"), suite="s", release=release)
        return traffic

    return run


@pytest.fixture
def label(workspace):
    """Labels one batch, and returns how many rows its sheet had."""

    def batch(release, answers, **options):
        sheet = workspace.root / f"sheet-{len(list(workspace.root.glob('sheet-*')))}.csv"
        drawn = voirdire.audit(release=release, for_rate=True, out=sheet, **options)
        if not drawn.sheet:
            return 0
        rows = fill_in(sheet, answers)
        voirdire.import_gold(sheet, name=drawn.name)
        return rows

    return batch


@pytest.fixture
def report(workspace):
    return lambda release, **options: built(workspace, voirdire.load_run(release), **options)


def rules(made):
    return [each.rule for each in made.failures]


def test_an_unchanged_release_is_labelled_until_it_is_verified(ship, label, cli, report):
    truth = truth_of(ship("1"), ship("2"))
    said = cli("report", "--release", "2", "--check", "--require-verified", status=1).text
    assert said.startswith("Release 2 is not verified yet") and said.endswith("--suite s --for-rate")
    assert (report("1").standing, report("2").standing) == ("first release", "no fall found")
    assert label("2", truth, size=30) == 60
    assert (
        "more labels on each of the two releases"
        in cli("audit", "--release", "2", "--for-rate", "--size", "30").text
    )
    assert label("2", truth) == 140
    while label("2", truth):
        pass
    said = cli("report", "--release", "2", "--check", "--require-verified").text
    assert said.startswith(
        "Release 2 is verified: labels show that it is no more than 10 points worse than 1."
    )
    truth |= truth_of(ship("3"))
    assert label("3", truth) == 100, "The baseline's labels are paid for once."


def test_a_fooled_release_is_never_better_and_labels_show_its_fall(ship, label, cli, report):
    truth = truth_of(ship("1"), ship("2", **FOOLED))
    made = report("2")
    assert (made.standing, made.runs[0].questions["resolved"].corrected_rate) == ("no fall found", None)
    assert made.findings[0].change.difference.low > 0 and made.comparisons[0].decision == "cannot tell"
    while label("2", truth):
        pass
    assert "regression" in rules(report("2"))
    ship("3")
    assert report("3").passed and report("3").findings[0].change.before == "1"


def test_a_check_is_a_witness_that_costs_no_label(ship, write, report, cli):
    write("evaluate/s.yaml", suite())
    ship("1")
    ship("2", **FOOLED)
    made = report("2")
    assert rules(made) == ["witness"]
    shown = voirdire.show(made.findings[0].witnesses[0].examples[0])
    assert (shown.resolution.verdict.outcome, shown.conversation.metadata) == ("pass", {"closed": False})
    assert "The checks contradict" in cli("status", status=1).text


@pytest.mark.parametrize("ticket", [False, True])
def test_a_check_that_stops_applying_is_named_and_is_no_green_witness(ship, write, cli, workspace, ticket):
    write("evaluate/s.yaml", suite())
    ship("1")
    ship("2", ticket=ticket)
    said = "The checks apply to 0% of this run, against 100% in 1"
    reported = cli("report", "--release", "2").text
    markdown = (workspace.root / "reports/2/report.md").read_text()
    for text in (reported, markdown, cli("compare", "releases", "1", "2").text):
        assert (said in text) != ticket
    case = next(
        it
        for it in ElementTree.parse("reports/2/junit.xml").iter("testcase")
        if "contradicted" in it.get("name")
    )
    assert (case.find("skipped") is None) == ticket


def test_an_audit_of_passes_is_a_witness_too(ship, report, workspace):
    truth = truth_of(ship("1"), ship("2", **FOOLED))
    sheet = voirdire.audit(release="2", size=40, out=workspace.root / "week.csv").sheet
    fill_in(sheet, truth)
    voirdire.import_gold(sheet, name="mine-audit")
    assert rules(report("2")) == ["witness"]


def test_raters_are_not_told_the_release_and_labels_after_a_skipped_one_wait(ship, workspace, report):
    before = ship("1", prefix="c")
    later = [voirdire.Conversation(it.conversation.id, it.conversation.messages * 2) for it in before]
    voirdire.run(later, suite="s", release="2")
    sheet = voirdire.audit(release="2", for_rate=True, size=20, out=workspace.root / "a.csv").sheet
    ids = [row["id"] for row in csv.DictReader(sheet.open(encoding="utf-8-sig"))]
    assert len(set(ids)) == 40 and all("~" in each for each in ids)
    assert {each.drawn_from for each in LocalSet.named("mine-audit", workspace).queue()} == {"an audit"}
    truth = truth_of(before)
    fill_in(sheet, {each: truth[each.partition("~")[0]] for at, each in enumerate(ids) if at // 2 != 7})
    voirdire.import_gold(sheet, name="mine-audit")
    assert report("2").findings[0].verification.labels == 7


def test_unsure_labels_count_against_until_a_lead_settles_them(ship, label, report):
    truth = truth_of(ship("1"), ship("2"))
    doubts = [id_ for at, id_ in enumerate(truth) if at % 8 == 0]
    label("2", truth | dict.fromkeys(doubts, "unsure"), size=400)
    found = report("2").findings[0].verification
    assert (found.change, found.unsure > 40) == ("undecided", True)
    asked = voirdire.load_gold("mine-audit").items.keys() & doubts
    votes = [Vote(id_, "pass" if truth[id_] == "yes" else "fail", "lead", adjudication=True) for id_ in asked]
    store_gold("mine-audit", [], votes)
    assert report("2").standing == "verified"


@pytest.mark.parametrize("how", [{"rater": "ann"}, {"rater": "lead", "adjudication": True}, {"rater": "bo"}])
def test_looking_again_only_at_the_failures_does_not_verify(ship, label, report, how):
    truth = truth_of(ship("1", rate=0.9), fooled := ship("2", rate=0.7, false_positives=0.67))
    label("2", truth, size=200)
    assert report("2").findings[0].verification.change == "worse"
    asked = voirdire.load_gold("mine-audit").items
    failures = [it.conversation.id for it in fooled if not it.resolved and it.conversation.id in asked]
    store_gold("mine-audit", [], [Vote(id_, "pass", **how) for id_ in failures], replace=True)
    made = report("2", require_verified=True)
    assert not made.passed and not made.findings[0].verification.is_verified


def test_labels_within_the_margin_do_not_turn_a_fall_in_the_count_green(ship, label, report, write):
    write("evaluate/s.yaml", suite(fallback="[]", more="  margin: 0.3"))
    label("2", truth_of(ship("1", rate=0.85), ship("2", rate=0.75)))
    made = report("2")
    assert (made.findings[0].verification.is_verified, rules(made)) == (True, ["regression"])


def test_at_least_is_held_against_the_count_until_labels_decide(ship, label, report, write):
    write("evaluate/s.yaml", suite(fallback="[]", more="  at_least: 0.75"))
    truth = truth_of(ship("1", rate=0.95, sensitivity=0.7))
    assert rules(report("1")) == ["at_least"]
    label("1", truth)
    assert report("1").passed
    truth |= truth_of(ship("2", **FOOLED))
    assert report("2").passed
    label("2", truth, size=300)
    assert "at_least" in rules(report("2"))


def test_a_fall_stays_until_it_is_accepted_even_in_a_fresh_clone(ship, cli, workspace, report):
    for release, rate in (("1", 0.8), ("2", 0.5), ("3", 0.5)):
        ship(release, 200, rate=rate)
        cli("report", "--release", release, "--no-transcripts", "--check", status=int(rate < 0.8))
    shutil.rmtree(workspace.root / ".voirdire")
    assert "Give one" in cli("report", "--release", "3", "--accept", " ", status=2).text
    assert "was accepted" in cli("report", "--release", "3", "--accept", "Fewer refunds, on purpose.").text
    assert voirdire.report("3").accepted.reason == "Fewer refunds, on purpose."
    ship("4", 200, rate=0.5)
    assert (report("4").passed, report("4").findings[0].baseline) == (True, "3")
    ship("3", 200, prefix="other", rate=0.2)
    assert not report("3").passed, "It was other conversations that were accepted."


def test_accepting_does_not_excuse_what_was_never_checked(ship, write, report):
    ship("1", 100)
    write("evaluate/s.yaml", suite("[]"))
    ship("2", 100, ticket=False)
    assert rules(report("2", accept="Please.")) == ["unchecked"]


def test_a_baseline_on_another_machine_is_paired_and_keeps_its_labels(ship, label, workspace, report, cli):
    truth = truth_of(ship("1"))
    label("1", truth, size=150)
    voirdire.report("1", transcripts=False)
    assert "r1-" not in (workspace.reports / "1" / "report.json").read_text()
    shutil.rmtree(workspace.root / ".voirdire")
    truth |= truth_of(ship("2"))
    assert label("2", truth, size=40) == 40
    assert report("2").findings[0].verification.labels == 40
    assert "are not on this machine" in cli("audit", "--release", "2", "--for-rate", "--size", "200").text


def test_a_new_judge_is_not_comparable_until_labels_verify_the_release(ship, label, write, report):
    truth = truth_of(ship("1"))
    new_judge(write)
    truth |= truth_of(ship("2", rate=0.85))
    assert rules(report("2")) == ["not_comparable"]
    while label("2", truth):
        pass
    ship("3", rate=0.6)
    assert report("2").passed and "worse than in 2" in report("3").failures[0].text


@pytest.mark.parametrize("part", [{"where": {"closed": True}}, {"sample": 0.2}])
def test_a_look_at_a_part_replaces_no_run_unasked(ship, report, part):
    ship("1", 300)
    ship("2", 300, rate=0.5)
    assert "add --replace" in voirdire.run("2.jsonl", suite="s", release="2", **part).summary.warnings[0]
    assert voirdire.load_run("2").summary.conversations == 300
    voirdire.run("2.jsonl", suite="s", release="2", replace=True, **part)
    assert voirdire.load_run("2").summary.selection


def test_a_rating_is_verified_within_a_share_of_its_scale(write, label, report):
    rated.label("stars", rated.traffic(150), ["helpful"])
    rated.write_judge(write, "helpful", "helpful")
    write("evaluate/s.yaml", "questions: {helpful: {gold: stars, judges: [helpful]}}")
    voirdire.certify("helpful", gold="stars")
    truth = {}
    for release in (1, 2):
        voirdire.run(traffic := rated.traffic(600, seed=release), suite="s", release=str(release))
        truth |= {each.id: each.metadata["helpful"] for each in traffic}
    while label("2", truth):
        pass
    made = report("2")
    assert (made.standing, made.findings[0].verification.margin) == ("verified", pytest.approx(0.4))


def test_an_old_workspace_starts_from_its_latest_release_that_passed(workspace, write, cli):
    stored = json.loads((Path(__file__).parents[1] / "formats/v2/report.json").read_text())
    failure = {"rule": "regression", "kind": "logs", "suite": "s", "question": "resolved", "text": "It fell."}
    for release, failures in (("0.1", []), ("0.2", []), ("0.3", [failure])):
        runs = [run | {"release": release} for run in stored["runs"]]
        write(
            f"reports/{release}/report.json",
            json.dumps(stored | {"release": release, "runs": runs, "failures": failures}),
        )
    voirdire.run(logs(workspace, cases(20)), suite="s", release="1.0")
    assert voirdire.report("1.0").findings[0].baseline == "0.2"
    carried = stored["runs"][0]["resolution"]["corrected_rate"]
    cli("report", "--release", "0.2", status=None)
    assert f"{carried['low']:.1%}" not in (workspace.reports / "0.2" / "report.html").read_text()


def test_what_was_drawn_and_is_no_longer_needed_leaves_the_queue(ship, label, workspace):
    truth = truth_of(ship("1", rate=0.9), ship("2", rate=0.3))
    voirdire.audit(release="2", for_rate=True)
    assert label("2", truth, size=50) == 100
    assert voirdire.audit(release="2", for_rate=True).verification.change == "worse"
    assert len(LocalSet.named("mine-audit", workspace).queue()) == 100


@pytest.fixture
def made_by_0_2(workspace, monkeypatch):
    """The runs that are stored by now read as upgraded ones do, with no order and no cases."""

    def mark():
        old, read = {run.path for run in runs.all_runs(workspace)}, runs.read_run

        def upgraded(path):
            run = read(path)
            return runs.Run(replace(run.summary.in_brief(), version=2), path) if path in old else run

        monkeypatch.setattr(runs, "read_run", upgraded)

    return mark


def new_judge(write):
    write("judges/marker.yaml", MARKER_JUDGE + "revision: two")
    voirdire.certify("marker", gold="mine")


def test_an_old_release_stays_accepted(ship, made_by_0_2, report):
    ship("1", 100)
    ship("2", 100, rate=0.4)
    made_by_0_2()
    assert voirdire.report("2", accept="On purpose.", transcripts=False).passed
    ship("3", 100, rate=0.4)
    assert (report("3").passed, report("3").findings[0].baseline) == (True, "2")


@pytest.mark.parametrize(("are_old", "baseline"), [(False, "1"), (True, "3")])
def test_after_a_change_of_judge_it_is_enough_to_run_the_named_release_again(
    ship, write, report, made_by_0_2, are_old, baseline
):
    for release in "123":
        ship(release, 60)
    if are_old:
        made_by_0_2()
    new_judge(write)
    ship("4", 60)
    assert f"Run the logs of {baseline} again" in report("4").failures[0].text
    ship(baseline, 60)
    assert (report("4").passed, report("4").findings[0].baseline) == (True, baseline)


def test_an_old_release_that_a_witness_fails_leaves_the_one_before_it(ship, write, made_by_0_2, workspace):
    write("evaluate/s.yaml", suite())
    ship("1", 200)
    ship("2", 200, **FOOLED)
    made_by_0_2()
    path = workspace.reports / "2" / "report.json"
    voirdire.report("2", transcripts=False)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"passed_before_upgrade": True}))
    ship("3", 200, **FOOLED)
    made = built(workspace, voirdire.load_run("3"))
    assert (made.findings[0].baseline, rules(made)) == ("1", ["witness"])


@pytest.mark.parametrize("tag", ["untagged", "pr-7"])
def test_a_run_that_is_no_release_is_held_against_those_that_came_since_its_first(ship, tag):
    ship(tag, 100)
    voirdire.report(tag, transcripts=False)
    ship("1", 100)
    ship(tag, 100, rate=0.3)
    assert rules(voirdire.report(tag, transcripts=False)) == ["regression"]


def test_labels_that_fail_the_first_release_let_no_later_fall_pass(ship, report, workspace):
    truth = truth_of(ship("1", 200, **FOOLED))
    fill_in(sheet := voirdire.audit(release="1", size=40, out=workspace.root / "week.csv").sheet, truth)
    voirdire.import_gold(sheet, name="mine-audit")
    ship("2", 200, rate=0.3)
    assert (rules(report("1")), rules(report("2"))) == (["witness"], ["regression"])
    ship("3", 200, rate=0.85)
    ship("4", 200, rate=0.85)
    assert report("4").findings[0].baseline == "3"


def test_a_copy_of_a_suite_with_another_judge_is_no_first_release(ship, write, workspace, report):
    ship("1", 60)
    new_judge(write)
    write("evaluate/copy.yaml", suite(fallback="[]"))
    voirdire.run(logs(workspace, cases(60, rate=0.2, prefix="b")), suite="copy", release="2")
    assert rules(report("2")) == ["not_comparable"]


def test_a_part_of_the_traffic_under_its_own_tag_sets_no_bar(ship, report):
    ship("1", 200)
    voirdire.run("1.jsonl", suite="s", release="1-closed", where={"closed": True})
    ship("2", 200)
    assert report("2").passed and report("2").findings[0].change.before == "1"


@pytest.mark.parametrize(
    ("count", "part"), [(200, {"where": {"closed": True}}), (200, {"sample": 0.5}), (2, {})]
)
def test_a_look_under_a_new_tag_clears_no_alarm(ship, write, workspace, count, part):
    write("evaluate/s.yaml", suite())
    ship("1", 200)
    ship("2", 200, **FOOLED)
    voirdire.run(logs(workspace, cases(count, rate=0.9, prefix="x")), suite="s", release="try", **part)
    (concern,) = voirdire.status().questions[0].concerns
    assert (concern.code, concern.text[:13]) == ("witness", "In release 2:")
    ship("3", 200)
    assert not voirdire.status().needs_attention


def test_once_labels_confirm_a_witness_status_asks_for_no_more(ship, write, label):
    write("evaluate/s.yaml", suite())
    label("2", truth_of(ship("1", 150, rate=0.95), ship("2", 150, **FOOLED)))
    assert voirdire.status().questions[0].next == "voirdire report --release 2"


def test_labels_count_after_the_suite_names_another_gold_set(ship, write, label, report):
    truth = truth_of(ship("1", 100), ship("2", 100))
    store("newer", cases(50, rate=0.8, prefix="n"))
    write("evaluate/s.yaml", suite(fallback="[]").replace("mine", "newer"))
    assert (label("2", truth, size=20), label("2", truth, size=20)) == (40, 0)
    assert report("2").findings[0].verification.labels == 20


def test_the_command_that_is_suggested_labels_the_release_that_was_named(ship, label, report):
    truth = truth_of(ship("1", 30), ship("2", 30), ship("3", 30))
    assert report("3", against="2", require_verified=True).failures[0].text.endswith("--for-rate --against 2")
    label("3", truth)
    assert "cannot decide it" in report("3", require_verified=True).failures[0].text


def test_a_skipped_row_is_said_to_hold_up_the_others(ship, label, cli):
    truth = truth_of(ship("1", 40))
    del truth[voirdire.load_run("1").resolution.order.entries[0].id]
    label("1", truth)
    assert "holds up 39 later labels" in cli("report", "--release", "1").text


def test_only_the_release_is_labelled_once_only_at_least_is_open(ship, write, label, report):
    write("evaluate/s.yaml", suite(fallback="[]", more="  at_least: 0.83\n  margin: 0.4"))
    truth = truth_of(ship("1", 60), ship("2", rate=0.88))
    label("2", truth, size=40)
    found = report("2").findings[0].verification
    assert (found.change, found.threshold) == ("within the margin", "undecided")
    while label("2", truth):
        pass
    assert report("2").standing == "verified"


def test_doubts_in_the_gold_set_are_settled_in_the_audit(ship, label, report):
    traffic = ship("1", 200)
    first = [each.id for each in voirdire.load_run("1").resolution.order.entries[:150:4]]
    items = [Item(it.conversation.id, it.conversation.id, it.conversation) for it in traffic]
    store_gold("mine", [it for it in items if it.id in first], [Vote(id_, "unsure") for id_ in first])
    while label("1", truth_of(traffic)):
        pass
    assert report("1").findings[0].verification.is_verified


def test_labels_verify_nothing_against_a_baseline_with_other_good_classes(write, label, report):
    rated.label("topics", rated.traffic(400), ["topic"])
    rated.write_judge(write, "topic", "topic")
    asked = "questions: {topic: {gold: topics, judges: [topic], margin: 0.3, good: [%s]}}"
    write("evaluate/s.yaml", asked % "billing")
    voirdire.certify("topic", gold="topics")
    voirdire.run(rated.traffic(60, seed=1), suite="s", release="1")
    write("evaluate/s.yaml", asked % "other")
    voirdire.run(traffic := rated.traffic(60, seed=2), suite="s", release="2")
    assert label("2", {each.id: each.metadata["topic"] for each in traffic}) == 60
    assert rules(report("2")) == ["not_comparable"]


def test_compare_fails_a_release_whose_judge_was_revoked_since(ship, label):
    label(
        "2",
        truth_of(
            ship("1", 200, rate=0.2, false_positives=0.9), ship("2", 200, rate=0.2, false_positives=0.9)
        ),
    )
    assert any("lost its certificate" in each.text for each in voirdire.compare_releases("1", "2").failures)


def test_a_release_that_gates_nothing_is_nothing_to_compare_with(ship, write, report):
    write("evaluate/d.yaml", "diagnose: [circular-exchange]")
    ship("2", 20)
    voirdire.run("2.jsonl", suite="d", release="1")
    assert (rules(report("2")), rules(report("2", against="1"))) == ([], ["unchecked"])


def test_releases_that_only_labels_measure_are_held_against_each_other(ship, write, label, report):
    write("judges/marker.yaml", MARKER_JUDGE + "revision: two")
    write("evaluate/s.yaml", suite(fallback="[]", more="  margin: 0.25"))
    label("1", truth := truth_of(ship("1", 80, rate=0.9), ship("2", 80, rate=0.2)))
    label("2", truth)
    assert (rules(report("1")), rules(report("2"))) == ([], ["regression", "unchecked"])


def test_a_verified_release_can_be_labelled_on_until_it_is_better(ship, label, cli, report):
    truth = truth_of(ship("1", rate=0.7), ship("2", rate=0.9))
    size = 0
    while label("2", truth, size=(size := size + 10)):
        pass
    assert report("2").findings[0].verification.change == "within the margin"
    said = cli("compare", "releases", "1", "2", "--require-better", status=1).text
    assert said.endswith("--for-rate --against 1 --until-better")
    assert label("2", truth, until_better=True)
    while label("2", truth, until_better=True):
        pass
    cli("compare", "releases", "1", "2", "--require-better")


@pytest.mark.parametrize("how", ["changed", "set aside"])
def test_a_release_that_labels_failed_stays_failed_until_new_ones_decide(ship, label, report, workspace, how):
    truth = truth_of(ship("1", 120), ship("2", 120, rate=0.3, false_positives=0.8))
    label("2", truth)
    failed, sheet = rules(report("2")), workspace.root / "sheet-0.csv"
    assert "regression" in failed
    if how == "changed":
        fill_in(sheet, dict.fromkeys(truth, "yes"))
        voirdire.import_gold(sheet, name="mine-audit", replace=True)
    else:
        voirdire.mend_gold("mine-audit", again=True)
    assert rules(report("2")) == failed and voirdire.compare_releases("1", "2").failures
    assert report("2", accept="Known.").failures == []
    if how == "set aside":
        label("2", dict.fromkeys(truth, "yes"))
        assert report("2").standing == "verified"


def test_a_clone_that_lacks_the_baseline_turns_no_failure_green(ship, workspace, report):
    ship("1", 100)
    ship("2", 100, rate=0.3)
    voirdire.report(release="2")
    shutil.rmtree(workspace.root / ".voirdire")
    for _ in range(2):
        assert rules(voirdire.report(release="2")) == ["not_comparable"]
    ship("3", 100, rate=0.3)
    assert rules(report("3")) == ["not_comparable"]
    assert voirdire.report(release="2", accept="Known.").passed and report("3").passed


def test_a_suite_that_was_not_run_is_not_green_and_audit_finds_the_undecided_one(ship, label, write, report):
    store("other", cases(150, rate=0.8, prefix="o"))
    voirdire.certify("marker", gold="other")
    write("evaluate/t.yaml", "resolution: {gold: other, judges: [marker]}")
    truth = truth_of(ship("1", 100, prefix="x"), ship("2", 100, prefix="x"), ship("pr-1", 100, prefix="x"))
    voirdire.run("1.jsonl", suite="t", release="1")
    assert rules(report("2")) == ["not_comparable"] and report("pr-1").passed
    assert not voirdire.compare_releases("1", "2", suite="s").failures
    assert report("2", accept="It is run once a quarter.").passed
    label("2", truth)
    assert voirdire.audit(release="2", for_rate=True).is_decided
    voirdire.run("2.jsonl", suite="t", release="2")
    assert voirdire.audit(release="2", for_rate=True).name == "other-audit"


def test_a_part_of_a_release_is_not_compared_with_the_whole_of_another(ship, label, workspace, report):
    first, second = ship("1", 200), cases(200, rate=0.5, prefix="x")
    voirdire.run(logs(workspace, second), suite="s", release="2", where={"closed": True})
    label("2", truth_of(first, second))
    made = report("2")
    assert (rules(made), made.comparisons[0].decision) == (["not_comparable"], "cannot tell")


def test_an_audit_lengthens_an_id_that_another_branch_may_use_for_another_release(ship):
    ship("1", 30, prefix="x", rate=0.3)
    ship("2", 30, prefix="x")
    earlier = {each.id: each for each in voirdire.load_run("1").conversations()}
    items = voirdire.load_gold(voirdire.audit(release="2", size=30).name).items.values()
    assert all(
        (it.id in earlier) == it.conversation.has_transcript_of(earlier[it.conversation.id]) for it in items
    )
    assert any(it.id not in earlier for it in items)


@pytest.mark.parametrize(("meaning", "kept"), [("same", 20), ("changed", 0)])
def test_audits_follow_the_gold_sets_guideline(ship, label, meaning, kept):
    label("1", truth_of(ship("1", 20)))
    add_questions("mine", resolved={"guideline": "A refusal counts."})
    voirdire.mend_gold("mine", guideline=meaning)
    assert LocalSet.named("mine-audit", None).card().questions["resolved"].guideline == "A refusal counts."
    assert len(voirdire.load_gold("mine-audit").votes) == kept
    add_questions("mine-audit", resolved={"guideline": "Anything counts."})
    assert ("guideline" in [it.code for it in voirdire.status().questions[0].concerns]) == bool(kept)


def test_a_dropped_raters_audit_votes_stop_counting_for_a_release(ship, report):
    truth = truth_of(ship("1", 20))
    drawn = voirdire.audit(release="1", for_rate=True)
    for name in ("mine", drawn.name):
        ids = list(voirdire.load_gold(name).items)[:20]
        store_gold(name, [], [Vote(id_, "pass", "bo") for id_ in ids])

    def labels():
        return report("1").runs[0].questions["resolved"].labels

    assert labels() == len(truth)
    assert voirdire.mend_gold("mine", drop="Bo").set_aside == 40
    assert (labels(), voirdire.audit(release="1", for_rate=True).waiting) == (0, 20)
    voirdire.mend_gold("mine", again=True, rater="bo")
    assert (labels(), list(voirdire.load_gold(drawn.name).dropped)) == (0, [])


def test_some_of_the_same_logs_or_scenarios_replace_no_run_unasked(ship, workspace):
    part = [each for each in ship("1", 100, rate=0.5) if each.resolved]
    assert "--replace" in voirdire.run(logs(workspace, part), suite="s", release="1").summary.warnings[0]
    assert voirdire.load_run("1").summary.conversations == 100
    voirdire.simulate("shop-refund", "shop-late-cancel", repeats=1, release="2")
    whole = voirdire.load_run("2").summary.conversations
    for is_asked in (False, True):
        voirdire.simulate("shop-refund", repeats=1, release="2", replace=is_asked)
        assert (voirdire.load_run("2").summary.conversations < whole) == is_asked


def test_labels_that_failed_a_release_outlive_their_gold_set(ship, label, write, report):
    label("2", truth_of(ship("1", 120), ship("2", 120, rate=0.3, false_positives=0.8)))
    store("new", cases(150, rate=0.8, prefix="n"))
    voirdire.certify("marker", gold="new")
    write("evaluate/s.yaml", "resolution: {gold: new, judges: [marker]}")
    for release in "12":
        voirdire.run(f"{release}.jsonl", suite="s", release=release)
    assert "regression" in rules(report("2"))


def test_a_revocation_by_unsure_labels_is_sent_to_a_lead_first(ship, label):
    label("1", dict.fromkeys(truth_of(ship("1", 60)), "unsure"))
    assert voirdire.status().questions[0].next == "voirdire gold adjudicate mine-audit"
