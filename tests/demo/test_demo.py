import pytest


@pytest.mark.slow
def test_the_demo_tells_its_story_and_can_run_again(cli, workspace):
    told = cli("demo")
    assert max(map(len, told.stdout.splitlines())) <= 80
    steps = ["by construction", "heuristics", "REJECTED", "fallback", "CERTIFIED", "better", "report.html"]
    places = [told.text.index(words) for words in steps]
    assert places == sorted(places)

    folder = workspace.root / "voirdire-demo"
    (folder / "notes.txt").write_text("mine")
    demo = cli("demo", "--json").json
    assert (folder / "notes.txt").read_text() == "mine"
    assert (demo["careless"]["decision"], demo["sound"]["decision"]) == ("rejected", "certified")
    assert list(demo["fallback"]["resolution"]["scored_by"]) == ["refund-issued"]
    for release in demo["releases"]:
        resolution = release["run"]["resolution"]
        assert resolution["scored_by"] == {"tool-evidence": 250}
        assert (
            resolution["corrected_rate"]["low"] < release["true_rate"] < resolution["corrected_rate"]["high"]
        )
        assert list(map(bool, release["run"]["turns"]["cells"].values())) == [True] * 4
    assert demo["comparison"]["decision"] == "better"
    assert {curve["breaks_at"] for curve in demo["simulation"]["retention"]} == {8}
    assert "tool-evidence" in (folder / "reports" / "1.4" / "report.html").read_text()

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert demo["example"] in cli(*told.stdout.split("&& voirdire ")[-1].split()).text


@pytest.mark.parametrize("arguments", [[], ["--tutorial", "voirdire-demo"]])
@pytest.mark.parametrize(
    "theirs", ["voirdire-demo/judges/mine.yaml", "voirdire-demo", "voirdire-demo/.voirdire-demo"]
)
def test_a_folder_that_this_demo_did_not_make_is_left_alone(cli, write, workspace, theirs, arguments):
    write(theirs, "mine")
    before = sorted(workspace.root.rglob("*"))
    assert "did not make it" in cli("demo", *arguments, status=2).text
    assert sorted(workspace.root.rglob("*")) == before


@pytest.mark.slow
def test_the_same_story_on_human_labels(cli, shared):
    demo = cli("demo", "--gold", "star-booking", "--json").json
    assert (demo["careless"]["decision"], demo["sound"]["decision"]) == ("rejected", "certified")
    assert demo["sound"]["policy"]["label_sources"] == ["human"]
    assert list(demo["fallback"]["resolution"]["scored_by"]) == ["star-booking-confirmed"]
    assert list(demo["releases"][0]["run"]["resolution"]["scored_by"]) == ["trained"]


@pytest.mark.parametrize(
    ("gold", "message"), [("star-boking", "Did you mean"), ("agentprocess-tau2", "needs transcripts")]
)
def test_a_gold_set_that_cannot_be_used_makes_no_folder(cli, shared, workspace, gold, message):
    assert message in cli("demo", "--gold", gold, status=2).text
    assert not list(workspace.root.glob("voirdire-demo*"))
