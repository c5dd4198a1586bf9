"""A suite's judges, loaded and passed through the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from voirdire.calibrate.canary import canary_alarm
from voirdire.calibrate.gate import Objection, Ruling, rule_on_stored
from voirdire.calibrate.policy import Policy, load_policy
from voirdire.errors import InputError, suggest
from voirdire.evaluate.suite import Suite
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.model import GoldSet
from voirdire.judges.base import Judge
from voirdire.judges.kinds import load_judge
from voirdire.llm.client import ModelClient
from voirdire.verdicts import RESOLVED
from voirdire.workspace import Workspace
from voirdire.workspace.definitions import YamlFile


@dataclass(frozen=True)
class Bench:
    name: str
    suite: Suite
    policy: Policy
    workspace: Workspace
    gold: GoldSet | None
    gold_digest: str | None
    candidates: Sequence[Judge]
    rulings: Sequence[Ruling]
    """One for each candidate."""
    checks: Sequence[Judge]
    advisory: Sequence[Judge]
    turn_judges: Sequence[Judge]
    diagnoses: Sequence[Judge]

    @property
    def seated(self) -> tuple[Judge, Ruling] | None:
        """The first candidate that the gate admits."""
        return next(
            (pair for pair in zip(self.candidates, self.rulings, strict=True) if pair[1].admitted), None
        )

    @property
    def scores_resolution(self) -> bool:
        return bool(self.candidates or self.checks or self.advisory)

    def without(self, judge: str, objection: Objection) -> "Bench":
        """This bench with one more judge barred."""
        barred = [
            Ruling(judge, [objection], [], r.rung, r.certificate) if r.judge == judge else r
            for r in self.rulings
        ]
        return replace(self, rulings=barred)

    def with_models_only(self) -> "Bench":
        """For counting calls. Other judges are left out, since a Python one may spend money."""

        def calling(judges: Sequence[Judge]) -> list[Judge]:
            return [judge for judge in judges if judge.calls_model]

        seated = [self.seated] if self.seated and self.seated[0].calls_model else []
        return replace(
            self,
            candidates=[judge for judge, _ in seated],
            rulings=[ruling for _, ruling in seated],
            advisory=calling(self.advisory),
            turn_judges=calling(self.turn_judges),
            diagnoses=calling(self.diagnoses),
        )

    async def after_canary(self, models: ModelClient) -> "Bench":
        """Bars each judge in turn that fails the canary, if the policy has one."""
        if not (self.policy.canary_items and self.gold and self.seated):
            return self
        judge, ruling = self.seated
        if judge.is_check or not judge.reads_transcript or ruling.certificate is None:
            return self
        alarm = await canary_alarm(judge, ruling.certificate, self.gold, self.policy, models)
        return await self.without(judge.name, alarm).after_canary(models) if alarm else self


def load_bench(suite_name: str, workspace: Workspace) -> Bench:
    """Read the suite, the policy and the certificates as they are now. It makes no call."""
    file = YamlFile(workspace.find("suite", suite_name))
    suite, policy = file.parse(Suite), load_policy(workspace)

    def load(names: Sequence[str], objection: Callable[[Judge], str | None], *at: str) -> list[Judge]:
        return [
            _load(name, objection, file, [*at, names.index(name)], workspace) for name in dict.fromkeys(names)
        ]

    resolution = suite.resolution
    candidates = load(resolution.judges, _as_resolution_judge, "resolution", "judges")
    checks = load(resolution.fallback, _as_fallback, "resolution", "fallback")
    advisory = load(resolution.advisory, _as_resolution_judge, "resolution", "advisory")
    turn_judges = load(suite.turns, _as_turn_judge, "turns")
    diagnoses = load(suite.diagnose, _as_diagnosis, "diagnose")

    known = workspace.definitions("gold set")
    gold = load_gold(resolution.gold, workspace=workspace) if resolution.gold in known else None
    gold_digest = gold.digest() if gold else None
    if gold and gold_digest:
        rulings = rule_on_stored(candidates, gold, RESOLVED, policy, workspace)
    else:
        remedy = suggest(resolution.gold or "", known)
        missing = f"It has no certificate: there is no gold set named '{resolution.gold}'. {remedy}"
        rulings = [Ruling(judge.name, [Objection("missing", missing)]) for judge in candidates]
    return Bench(
        file.path.stem,
        suite,
        policy,
        workspace,
        gold,
        gold_digest,
        candidates,
        rulings,
        checks,
        advisory,
        turn_judges,
        diagnoses,
    )


def _load(
    name: str,
    objection: Callable[[Judge], str | None],
    file: YamlFile,
    at: list[str | int],
    workspace: Workspace,
) -> Judge:
    try:
        judge = load_judge(name, workspace)
    except InputError as error:
        raise (error if error.file else file.error(error.cause, error.remedy, at=at)) from None
    if why_not := objection(judge):
        raise file.error(f"'{name}' cannot go under '{at[-2]}'.", why_not, at=at)
    return judge


def _as_resolution_judge(judge: Judge) -> str | None:
    return None if judge.questions == (RESOLVED,) else f"It answers '{judge.question}', and not '{RESOLVED}'."


def _as_fallback(judge: Judge) -> str | None:
    if not judge.is_check:
        return "Only a check scores without a certificate. List this judge under 'judges', and certify it."
    return _as_resolution_judge(judge)


def _as_turn_judge(judge: Judge) -> str | None:
    return None if judge.level == "turn" else "It judges whole conversations. Use a judge of kind 'rubric'."


def _as_diagnosis(judge: Judge) -> str | None:
    if judge.question == RESOLVED:
        return "It judges resolution. To run it without a certificate, list it under 'advisory'."
    return None
