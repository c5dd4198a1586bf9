"""The page, in Chromium. The fixture fails a test on any outside request, script error or dialog."""

import csv
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import voirdire
from support.browser import LAPTOP, PHONE, chromium, open_page, scrolls_sideways  # noqa: F401
from support.builders import chat, tool
from support.worlds import Case, case, cases
from voirdire.cli.app import build_app
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold
from voirdire.reports import sampling
from voirdire.reports.history import read_report, report_folder

# ruff: noqa: F811

HOSTILE = "</script><!--<img src=//127.0.0.1:9/x onerror=alert(1)> {{7*7}} $\\bad{$ **b** \"'&lt; 日本語"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "shop"
    assert CliRunner().invoke(build_app(), ["demo", str(folder)], catch_exceptions=False).exit_code == 0
    return folder / "reports" / "1.4"


@pytest.fixture
def open_report(workspace, open_page):
    def make_and_open(release, **options):
        voirdire.report(release)
        return open_page((report_folder(workspace, release) / "report.html").as_uri(), **options)

    return make_and_open


def test_the_first_screen_answers_who_scored_the_rate_and_what_changed(demo, open_page):
    made = read_report(demo / "report.json")
    resolution = made.runs[0].resolution
    answers = open_page((demo / "report.html").as_uri(), height=768).locator("#overview .answers")
    box = answers.bounding_box()
    assert box["y"] + box["height"] <= 768
    expected = [
        f"{resolution.corrected_rate.value:.1%} corrected",
        f"{resolution.corrected_rate.low:.1%} to {resolution.corrected_rate.high:.1%}",
        resolution.raw_rate.as_percent(),
        "Unscored",
        *(text for entry in resolution.gate for text in (entry.judge, entry.reasons[0])),
        f"{made.comparisons[0].difference.value * 100:+.1f} points",
        "better",
    ]
    assert [text for text in expected if text not in answers.inner_text()] == []


def test_every_linked_count_leads_to_that_many_conversations(demo, open_page):
    page = open_page((demo / "report.html").as_uri())
    followed = page.evaluate(
        """[...document.querySelectorAll("a[data-count]")].map((link) => {
            link.click();
            return [link.dataset.count, link.textContent, document.getElementById("found").textContent];
        })"""
    )
    kinds = {key.split("/")[1] for key, _, _ in followed}
    assert kinds >= {"all", "outcome", "scored-by", "cell", "finding", "failing-turn", "stop", "scenario"}
    of_conversations = [each for each in followed if "/criterion/" not in each[0]]  # Those count turns.
    assert [each for each in of_conversations if not each[2].startswith(f"{each[1]} conversation")] == []


def test_a_transcript_has_its_verdicts_beside_the_turns_and_can_be_searched(demo, open_page):
    page = open_page((demo / "report.html").as_uri())
    link = page.locator("a[data-count^='logs/failing-turn/']").first
    turn = link.get_attribute("data-count").split("/")[-1]
    link.click()
    page.locator("#list summary").first.click()
    failing = page.locator("#list .turn.failing")
    assert failing.locator("h4").inner_text() == f"Turn {turn} ▶ first failing turn"
    assert "Evidence:" in failing.locator(".remark").first.inner_text()

    first_id = page.locator("#list .id").first.inner_text()
    page.select_option("#filter", "")
    assert page.locator("#list details").count() == 15
    page.click("#more")
    assert page.locator("#list details").count() == 30
    page.fill("#search", first_id.upper())
    assert page.locator("#list .id").all_inner_texts() == [first_id]
    page.fill("#search", "no-such-word")
    assert page.inner_text("#found").startswith("Found in 0 of")


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_every_chart_has_a_text_alternative_and_legible_text(demo, open_page, width):
    page = open_page((demo / "report.html").as_uri(), width=width)
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    assert not scrolls_sideways(page)
    charts = page.get_by_role("img").evaluate_all(
        """(charts) => charts.map((svg) => [
            svg.getAttribute("aria-label"),
            Math.min(...[...svg.querySelectorAll("text")].map(
                (text) => parseFloat(getComputedStyle(text).fontSize) * svg.getScreenCTM().a)),
        ])"""
    )
    assert len(charts) == page.locator("svg").count()
    assert min(size for _, size in charts) >= 9
    alternatives = " ".join(alternative for alternative, _ in charts)
    for subject in (
        "floor",
        "Confusion",
        "base rate",
        "turn score",
        "first failing",
        "Retention",
        "repeats",
        "by release",
    ):
        assert subject in alternatives


def test_users_text_is_text_everywhere(workspace, write, run, open_report):
    name = "<b onclick=alert(1)>$\\bad{$ {{7*7}}"
    ids = [f"{HOSTILE}{n}" for n in range(80)]
    talks = [chat(HOSTILE, tool(HOSTILE, HOSTILE, x=HOSTILE), f"{id}\x1b", id=id) for id in ids]
    votes = [
        Vote(id, ("pass", "fail")[n % 2], f"{HOSTILE}{rater}") for n, id in enumerate(ids) for rater in "ab"
    ]
    store_gold("mine", [Item(talk.id, talk.id, talk) for talk in talks], votes)
    with write("judges/said.csv", "").open("w", newline="", encoding="utf-8") as file:
        rows = [(id, ("pass", "fail")[n % 2], 0.6 + n / 200) for n, id in enumerate(ids)]
        csv.writer(file).writerows([("id", "verdict", "confidence"), *rows])
    write(f"judges/{name}.yaml", "kind: recorded\nverdicts: said.csv")
    write("evaluate/s.yaml", f"resolution:\n  gold: mine\n  judges: ['{name}']")
    voirdire.certify(name, gold="mine", split="all")
    for release in ("$a_{$\x07<i>", HOSTILE):
        run(release, [Case(talk, True) for talk in talks])

    page = open_report(HOSTILE, width=PHONE)
    page.locator("#list summary").first.click()
    assert page.locator("#list .text").all_inner_texts()[::2] == [HOSTILE, HOSTILE]
    assert page.locator("#list .id").first.inner_text() == ids[0]
    assert page.title() == f"Calibration report: {HOSTILE}"
    assert page.locator(".seats bdi").inner_text() == name
    drawn = page.locator("svg text").all_text_contents()
    assert {"human ceiling", "stated confidence", "share answered, surest first"} <= set(drawn)
    assert "$a_{$\N{REPLACEMENT CHARACTER}<i>" in drawn and any(
        text.startswith("<b onclick") for text in drawn
    )
    assert page.locator("img, [onclick], [onerror]").count() == 0
    assert not scrolls_sideways(page)
    junit = ElementTree.parse(report_folder(workspace, HOSTILE) / "junit.xml")
    assert f"{name} may score" in [each.get("name") for each in junit.iter("testcase")]


def test_the_pages_own_policy_stops_requests_and_scripts(demo, open_page):
    page = open_page((demo / "report.html").as_uri())
    stopped = page.evaluate(
        """() => new Promise((resolve) => {
            const seen = new Set();
            document.addEventListener("securitypolicyviolation", (event) => {
                if (seen.add(event.effectiveDirective).size === 2) resolve([...seen].sort());
            });
            setTimeout(() => resolve([...seen]), 20000);
            fetch("http://127.0.0.1:9/").catch(() => {});
            document.body.append(Object.assign(document.createElement("script"), { text: "alert(1)" }));
        })"""
    )
    assert stopped == ["connect-src", "script-src-elem"]


def test_a_sample_says_how_much_of_each_count_it_holds(gated, run, open_report, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_TRANSCRIPTS", 10)
    run("1.0", cases(100))
    page = open_report("1.0")
    assert "holds 10 of the 100 conversations" in page.inner_text("#sampled")
    page.click("a[data-count='logs/outcome/unresolved']")
    assert (
        page.inner_text("#found")
        == f"{page.locator('#list details').count()} of these 50 conversations in this page."
    )


def test_sections_with_no_data_are_left_out(gated, run, open_report):
    run("1.0", [case("only", True, "Hello")])
    page = open_report("1.0", width=PHONE)
    assert page.locator("section").evaluate_all("(all) => all.map((each) => each.id)") == [
        "overview",
        "transcripts",
        "provenance",
    ]
    assert "No conversation was scored" in page.inner_text(".headline")
    assert "%" not in page.inner_text("#overview")
