"""Certify judges on a set that was drawn for judges."""

from collections.abc import Sequence

from voirdire.calibrate.certificate import Certificate
from voirdire.calibrate.examination import Examination, run_probes
from voirdire.calibrate.policy import load_policy
from voirdire.calibrate.sequential.issuing import issue_from_pool
from voirdire.calibrate.sequential.judging import PoolJudging
from voirdire.calibrate.sequential.labelling import PoolLabelling
from voirdire.calibrate.sequential.reading import stored_readings
from voirdire.calibrate.trial import Trial
from voirdire.concurrency import run_blocking
from voirdire.errors import InputError
from voirdire.goldsets.history import note_evidence_shown
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import GoldSet
from voirdire.goldsets.pool import read_pool, read_pool_card
from voirdire.judges.base import Judge
from voirdire.llm.client import ModelClient
from voirdire.stats.bounds import Proportion
from voirdire.workspace import Workspace


def on_pool(examination: Examination) -> bool:
    return examination.gold.pooled and examination.split != "dev"


def judges_of_pool(gold: GoldSet, question: str, workspace: Workspace) -> list[str]:
    local = LocalSet.named(gold.name, workspace)
    return [reading.judge for reading in stored_readings(local, question, read_pool_card(local))]


def judging_of(family: Sequence[Judge], examination: Examination, workspace: Workspace) -> PoolJudging:
    gold = examination.gold
    if examination.selective:
        cause = f"--selective needs a uniform sample, and '{gold.name}' was drawn for a judge."
        raise InputError(cause, "Put the judge in a cascade with a min_confidence, and certify that.")
    if examination.split == "all" and gold.dev_share:
        raise InputError(
            f"'{gold.name}' was drawn for a judge, so its splits cannot be mixed.", "Use --split test."
        )
    local = LocalSet.named(gold.name, workspace)
    note_evidence_shown(local)
    labelling = PoolLabelling(local, gold, examination.question, read_pool(local), examination.whole_policy)
    return PoolJudging(labelling, family, examination)


def certify_on_pool(
    family: Sequence[Judge], examinations: Sequence[Examination], models: ModelClient, workspace: Workspace
) -> list[Certificate]:
    judgings = [judging_of(family, examination, workspace) for examination in examinations]

    async def ask() -> list[dict[str, dict[str, Proportion]]]:
        async with models:
            return [await _read_and_probe(judging, models) for judging in judgings]

    pairs = zip(judgings, run_blocking(ask()), strict=True)
    return [
        found for each, probes in pairs for found in issue_from_pool(each, probes, load_policy(workspace))
    ]


async def _read_and_probe(judging: PoolJudging, models: ModelClient) -> dict[str, dict[str, Proportion]]:
    await judging.read(models)
    positions, probes = judging.labelling.positions(judging.examination.gold), {}
    for judge in judging.family:
        models.usage.clear()
        trial = Trial(judge, positions[judge.name].counted)
        probes[judge.name] = await run_probes(trial, judging.examination, models)
        judging.note_usage(judge, models)
    return probes
