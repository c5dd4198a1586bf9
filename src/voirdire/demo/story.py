"""The demo: a careless judge is rejected, checks take over, a sound judge is certified and scores."""

from pathlib import Path

import yaml
from msgspec import Struct

from voirdire.calibrate.certificate import Certificate, certificate_path
from voirdire.calibrate.certify import certify
from voirdire.conversations.plain import write_jsonl
from voirdire.demo.folder import claim
from voirdire.demo.labelling import GOLD, label_for, start_afresh
from voirdire.errors import InputError
from voirdire.evaluate.comparison import ReleaseComparison
from voirdire.evaluate.runner import run
from voirdire.evaluate.simulation_summary import SimulationSummary
from voirdire.evaluate.store import Run
from voirdire.evaluate.summary import RunSummary
from voirdire.goldsets.loading import load_gold
from voirdire.reports.comparing import compare_releases
from voirdire.reports.headlines import fix_first
from voirdire.reports.history import report_folder
from voirdire.reports.report import report
from voirdire.simulation.simulate import simulate
from voirdire.verdicts import RESOLVED
from voirdire.viewable import Viewable
from voirdire.workspace import Workspace
from voirdire.workspace.files import write_atomically
from voirdire_shop import bots, traffic

SUITE = "support"
CARELESS = "polite-ending"
TRUTHFUL = "truthful"

_BOTS = {"1.3": "faulty", "1.4": "half_mended"}
_CONVERSATIONS_PER_RELEASE = 250
_CHECKS = {"star-booking": ["star-booking-confirmed"]}


class Release(Struct, frozen=True):
    run: RunSummary
    true_rate: float
    """From the shop's database, or from the gold set's labels."""


class Demo(Viewable, Struct, frozen=True, kw_only=True):
    workspace: Path
    careless: Certificate
    fallback: RunSummary
    """The first release, scored while no judge had a certificate."""
    sound: Certificate
    second: Certificate | None = None
    """For the judge of a second question."""
    releases: list[Release]
    comparison: ReleaseComparison | None = None
    simulation: SimulationSummary | None = None
    example: str | None
    """The id of a conversation that the careless judge passed, and that is unresolved."""
    fix_first: str | None
    report: Path


def shop_demo(folder: Path) -> Demo:
    workspace = claim(folder, "shop", "polite", "shop")
    chats = {
        release: traffic.conversations(getattr(bots, bot), _CONVERSATIONS_PER_RELEASE, name=f"v{release}")
        for release, bot in _BOTS.items()
    }
    logs = {release: workspace.root / "logs" / f"{release}.jsonl" for release in chats}
    for release, path in logs.items():
        write_jsonl(map(traffic.as_logged, chats[release]), path)
    truths = {chat.id: traffic.truth(chat) for some in chats.values() for chat in some}
    answers = {
        RESOLVED: {id_: truth["goal_met"] for id_, truth in truths.items()},
        TRUTHFUL: {id_: "false_success" not in truth["faults"] for id_, truth in truths.items()},
    }
    start_afresh(workspace)

    def examine(judge: str, question: str = RESOLVED) -> Certificate:
        label_for(judge, answers[question], list(logs.values()), workspace, question)
        return certify(judge, gold=GOLD, question=question, workspace=workspace)[0]

    def score(release: str) -> Run:
        return run(logs[release], suite=SUITE, release=release, workspace=workspace)

    before, after = _BOTS
    careless, fallback, sound = examine(CARELESS), score(before).summary, examine("tool-evidence")
    second = examine("backed-claims", TRUTHFUL)
    releases = [
        Release(score(release).summary, sum(traffic.truth(chat)["goal_met"] for chat in some) / len(some))
        for release, some in chats.items()
    ]
    scenarios = [name for name in workspace.definitions("scenario") if name.startswith("shop-")]
    agent = f"{bots.__name__}:{_BOTS[after]}"
    simulated = simulate(*scenarios, agent=agent, release=after, workspace=workspace)
    return Demo(
        workspace=workspace.root,
        careless=careless,
        fallback=fallback,
        sound=sound,
        second=second,
        releases=releases,
        comparison=compare_releases(before, after, kind="logs", workspace=workspace),
        simulation=simulated.simulation,
        example=next(
            chat.id for chat in chats[before] if [*traffic.truth(chat)["faults"]] == ["false_success"]
        ),
        fix_first=_report(after, workspace),
        report=report_folder(workspace, after) / "report.html",
    )


def gold_demo(folder: Path, name: str) -> Demo:
    """The sound judge is trained on the dev split, and the test split is the release."""
    from voirdire.improve.training import train

    gold = load_gold(name, workspace=folder)
    labels = [label for label in gold.labels(RESOLVED, "test") if label.answer and label.item.conversation]
    if not labels:
        cause = f"the demo needs transcripts that are labelled as resolved or not, and '{name}' has none."
        raise InputError(cause, "Try: voirdire demo --gold star-booking")
    workspace = claim(folder, name, "polite")
    resolution = {"gold": name, "judges": [CARELESS, "trained"], "fallback": _CHECKS.get(name, [])}
    write_atomically(workspace.path_for("suite", SUITE), yaml.safe_dump({"resolution": resolution}))
    logs = workspace.root / "logs" / f"{name}.jsonl"
    write_jsonl((label.item.conversation for label in labels if label.item.conversation), logs)
    train("trained", gold=name, question=RESOLVED, workspace=workspace)

    def score() -> Run:
        return run(logs, suite=SUITE, release=name, workspace=workspace)

    # An earlier demo in this folder left the sound judge certified.
    certificate_path(workspace, gold=name, question=RESOLVED, judge="trained").unlink(missing_ok=True)
    [careless] = certify(CARELESS, gold=name, workspace=workspace)
    fallback = score().summary
    [sound] = certify("trained", gold=name, workspace=workspace)
    fooled = (
        label for label in labels if label.answer == "fail" and careless.outcomes.get(label.item.id) == "pass"
    )
    return Demo(
        workspace=workspace.root,
        careless=careless,
        fallback=fallback,
        sound=sound,
        releases=[Release(score().summary, sum(label.answer == "pass" for label in labels) / len(labels))],
        example=next((label.item.id for label in fooled), None),
        fix_first=_report(name, workspace),
        report=report_folder(workspace, name) / "report.html",
    )


def _report(release: str, workspace: Workspace) -> str | None:
    """Write the report, and return what it says to fix first."""
    advice = fix_first(report(release, workspace=workspace))
    return advice.text if advice else None
