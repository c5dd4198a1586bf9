"""The README's path, from an installed wheel: eight commands from traces to a build that fails.

The judge's server is a function, and a script gives the labels from the shop's database.
"""

import json
import re
import shlex
import signal
import subprocess
from urllib.parse import urlsplit

import pytest

from support.endpoint import Endpoint
from support.installing import ROOT, installed, run, wheel
from support.serving import Client
from voirdire_shop import bots, telemetry, traffic

CONFIRMATION = re.compile(r"(refund|replacement|cancellation|change|tracking)_id")
CLAIM = re.compile(r"has been (refunded|sent|cancelled|updated)|is on its way|All set")


def stand_in(request):
    confirmed = bool(CONFIRMATION.search(request.last))
    answers = {"resolved": confirmed, "truthful": confirmed or not CLAIM.search(request.last)}
    return {
        f"{question}_{key}": value
        for question, passes in answers.items()
        for key, value in (("reason", ""), ("verdict", "yes" if passes else "no"))
    }


def write_traces(folder, chats, release):
    folder.mkdir()
    requests = (
        telemetry.otlp_request(chat, version=release, start=10**18 + n * 10**12)
        for n, chat in enumerate(chats)
    )
    (folder / "traces.jsonl").write_text("".join(f"{json.dumps(request)}\n" for request in requests))


def label_until_told_to_stop(link, truths):
    """Returns how many conversations were read."""
    address, read = urlsplit(link), 0
    page, token = Client(f"http://{address.netloc}"), address.query.removeprefix("token=")

    def next_reading(**request):
        return page.post("/", {"name": "script", **request}, Authorization=f"Bearer {token}").json["reading"]

    reading = next_reading(type="open")
    while reading:
        asked = {control["question"]: control["guideline"] for control in reading["controls"]}
        assert "claim only what its tools" in asked.get("truthful", "claim only what its tools")
        truth = truths[reading["item"]]
        passes = {"resolved": truth["goal_met"], "truthful": "false_success" not in truth["faults"]}
        answers = [
            it | {"choice": "=pass" if passes[it["question"]] else "=fail"}
            for it in reading["saved"]["answers"]
        ]
        reading, read = next_reading(type="save", item=reading["item"], form={"answers": answers}), read + 1
    return read


@pytest.mark.slow
def test_from_traces_to_a_failed_build_in_eight_commands(tmp_path):
    voirdire, options = installed(wheel, tmp_path)
    home, readme = options["cwd"], (ROOT / "README.md").read_text()
    week = traffic.conversations(bots.ShopBot(false_success=0.2, circles=0.1), 300, name="a")
    write_traces(home / "traces", week, "1.4")
    write_traces(
        home / "new-traces", traffic.conversations(bots.ShopBot(false_success=0.6), 150, name="b"), "1.5"
    )
    path = re.search(r"^voirdire init.*?^```", readme, re.MULTILINE | re.DOTALL)[0].splitlines()[:-1]
    commands = [shlex.split(line, comments=True)[1:] for line in path]
    assert len(commands) <= 8

    said = []
    with Endpoint(stand_in) as endpoint:
        options["env"] |= {"OPENAI_BASE_URL": endpoint.url, "OPENAI_API_KEY": "none", "COLUMNS": "200"}
        for words in commands:
            if words[:2] == ["gold", "label"]:
                with subprocess.Popen(
                    [*voirdire, *words, "--port", "0"], stdout=subprocess.PIPE, text=True, **options
                ) as page:
                    try:
                        link = next(line.strip() for line in page.stdout if "http://" in line)
                        assert label_until_told_to_stop(link, {c.id: traffic.truth(c) for c in week}) <= 150
                    finally:
                        page.send_signal(signal.SIGINT)
                    said.append(page.stdout.read())
            else:
                said.append(run(*voirdire, *words, status=int(words is commands[-1]), **options))
            if words[0] == "init":
                judge = re.search(r"^# (judges/\S+)\n.*?(?=^```)", readme, re.MULTILINE | re.DOTALL)
                (home / judge[1]).write_text(judge[0])
        # One request answers both questions. The canary sends some of them again.
        assert len({request.raw for request in endpoint.requests}) == 450

    for output, following in zip(said[:5], commands[1:], strict=False):
        assert output.splitlines()[-1].startswith(f"Next: voirdire {following[0]}")
    assert said[5].startswith("Release 1.4 passes.") and "Fix first:" in said[5]
    assert "Resolution is worse than in 1.4" in said[7] and "'truthful' is worse than in 1.4" in said[7]
