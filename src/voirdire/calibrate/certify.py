"""Examine judges against a gold set, and issue their certificates."""

from collections.abc import Sequence
from typing import get_args

from voirdire.calibrate.certificate import Certificates, save_certificate
from voirdire.calibrate.examination import Answers, Examination, examine
from voirdire.calibrate.issuing import issue
from voirdire.calibrate.looks import Ledger
from voirdire.calibrate.measuring import find_judge, question_for, recorded_judges
from voirdire.calibrate.policy import ProbeName, load_policy
from voirdire.concurrency import DEFAULT_CONCURRENCY, run_blocking
from voirdire.errors import InputError, suggest
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.model import GoldSet, Split
from voirdire.judges.base import Judge
from voirdire.llm.client import ModelClient
from voirdire.llm.usage import Usage
from voirdire.workspace import Workspace, WorkspaceLike


def certify(
    *judges: str,
    gold: str,
    split: Split = "test",
    floor: float | None = None,
    question: str | None = None,
    selective: bool = False,
    probes: bool = False,
    concurrency: int = DEFAULT_CONCURRENCY,
    budget: float | None = None,
    batch: bool = False,
    workspace: WorkspaceLike = None,
) -> Certificates:
    """Measure `judges` on a gold set's labels, and store a certificate for each, whatever the decision.

    With no judge named, those whose verdicts were published with the gold set are taken.
    """
    place = Workspace.at(workspace)
    family, examination = prepare(
        judges,
        gold,
        place,
        split=split,
        floor=floor,
        question=question,
        selective=selective,
        probes=probes,
        concurrency=concurrency,
    )
    models = ModelClient(place, concurrency=concurrency, budget=budget, batch=batch)
    answers = run_blocking(_examine_all(family, examination, models))
    ledger = Ledger(place, examination.gold.name, examination.question)
    certificates = Certificates(issue(answers, examination, ledger))
    for certificate in certificates:
        save_certificate(certificate, place)
    return certificates


def estimate_certification(
    family: Sequence[Judge], examination: Examination, workspace: Workspace
) -> dict[str, Usage]:
    """What the calls that are not yet cached would take. Probes count once the verdicts are cached."""
    models = ModelClient(workspace, dry_run=True)
    answers = run_blocking(
        _examine_all([judge for judge in family if judge.calls_model], examination, models)
    )
    return {each.judge.name: sum(each.usage.values(), Usage()) for each in answers}


def prepare(
    names: Sequence[str],
    gold_name: str,
    workspace: Workspace,
    *,
    split: Split,
    question: str | None,
    concurrency: int,
    floor: float | None = None,
    selective: bool = False,
    probes: bool = False,
) -> tuple[list[Judge], Examination]:
    """Load and check everything before any call is paid for."""
    if split not in get_args(Split):
        raise InputError(f"there is no split named '{split}'.", suggest(split, get_args(Split)))
    policy = load_policy(workspace, floor=floor)
    gold = load_gold(gold_name, workspace=workspace)
    family = _family(names, gold, question, workspace)
    question = question_for(family, gold, question)
    return family, Examination(
        gold=gold,
        question=question,
        split=split,
        policy=policy,
        family_size=len(family),
        selective=selective,
        probes=get_args(ProbeName) if probes else list(policy.for_question(question).probe_caps),
        concurrency=concurrency,
    )


def _family(names: Sequence[str], gold: GoldSet, question: str | None, workspace: Workspace) -> list[Judge]:
    if not names:
        if recorded := recorded_judges(gold, gold.question_named(question)):
            return recorded
        remedy = f"Name the judges, as in: voirdire certify JUDGE --gold {gold.name}"
        raise InputError(f"the gold set '{gold.name}' comes with no recorded judges.", remedy)
    judges = [find_judge(name, gold, workspace, question) for name in dict.fromkeys(names)]
    if len({judge.name for judge in judges}) < len(judges):
        raise InputError("two of these judges have the same name.", "Rename one of their files.")
    return judges


async def _examine_all(
    family: Sequence[Judge], examination: Examination, models: ModelClient
) -> list[Answers]:
    async with models:
        return [await examine(judge, examination, models) for judge in family]
