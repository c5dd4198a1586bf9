import pytest

from support.firefox import ENTER, ESCAPE, firefox
from support.labelling import Script
from voirdire.goldsets.loading import load_gold
from voirdire.labelling.sampling import sample_gold


@pytest.fixture
def browser(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.mark.slow
def test_labelling_changing_and_adjudicating(browser, logs, serve):
    def sit_down(link, name):
        browser.goto(link)
        browser.text("#names", "Bo")
        browser.type(name + ENTER)

    def press(keys):
        browser.text("[data-ready] #work")
        browser.type(keys)

    sample_gold(logs, name="own", size=2, overlap=1)
    server = serve("own")
    Script(server.links["rater"], "Bo").label_all("y")
    sit_down(server.links["rater"], "Ann")
    first = browser.text("#item")
    press(f"cone line{ENTER}and another{ESCAPE}y")
    browser.text("#count", "1 of 2")
    server.kill()
    press("y")
    browser.text("#problem", "Not confirmed yet")
    server.start()
    browser.text("#finished", "2 answers saved")
    browser.type("m")
    browser.text("#mine", first)
    browser.click("#mine li:last-child button")
    browser.text("#item", first)
    press("jn")
    browser.text("#finished")

    sit_down(server.links["adjudicator"], "Cy")
    assert browser.text(".opinions q") == "one line\nand another"
    press("n")
    browser.text("#finished", "Nothing is left to adjudicate")
    settled = next(label for label in load_gold("own").labels("first-failure") if label.item.id == first)
    assert (settled.answer, settled.at_turn) == ("fail", 1)
