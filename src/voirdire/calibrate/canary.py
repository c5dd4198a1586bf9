"""Ask a few gold items again before a run, to notice a model that changed under the same name."""

from voirdire.calibrate.certificate import Certificate
from voirdire.calibrate.gate import Objection
from voirdire.calibrate.measuring import Judged, measure
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.probes import REPEATS, balanced_sample
from voirdire.goldsets.model import GoldSet
from voirdire.judges.base import Context, Judge
from voirdire.llm.client import ModelClient
from voirdire.stats.bounds import Proportion
from voirdire.verdicts import Verdict

RECERTIFY = "Give the judge a new 'revision:', so that no cached reply is reused, and certify it again."


def changed_model(verdict: Verdict, certificate: Certificate) -> Objection | None:
    """Why a verdict cannot be trusted, if a version answered that was not examined."""
    for model in verdict.models:
        if certificate.models and model not in certificate.models:
            examined = ", ".join(certificate.models)
            cause = f"The server now answers as '{model}', and the certificate is for '{examined}'."
            return Objection("model_changed", f"{cause} {RECERTIFY}")
    return None


async def canary_alarm(
    judge: Judge, certificate: Certificate, gold: GoldSet, policy: Policy, models: ModelClient
) -> Objection | None:
    """Why the gate must close, or None if the answers moved no more than the judge's own noise."""
    from scipy.stats import fisher_exact

    outcomes = certificate.outcomes
    certified = (
        Judged(label, Verdict(outcomes[label.item.id]))
        for label in gold.labels(certificate.question)
        if label.item.id in outcomes
    )
    before = balanced_sample(certified, policy.canary_items)
    labels = [each.label for each in before]
    after = await measure(judge, labels, Context(models, cached=False), question=certificate.question)
    for each in after:
        if objection := changed_model(each.verdict, certificate):
            return objection
    pairs = [
        (old.verdict, new.verdict)
        for old, new in zip(before, after, strict=True)
        if new.verdict.outcome != "error"
    ]
    if 2 * len(pairs) < len(before):
        failed = f"{len(before) - len(pairs)} of {len(before)} calls failed"
        return Objection("outage", f"The canary could not vouch for it: {failed}.")
    moved = sum(old.outcome != new.outcome for old, new in pairs)

    # A certificate from before the canary was on has no measure of noise, and is allowed none.
    noise = certificate.evidence.probes.get("flip", Proportion.of(0, REPEATS * len(before)))
    table = [[moved, len(pairs) - moved], [noise.successes, noise.count - noise.successes]]
    if fisher_exact(table, alternative="greater").pvalue > policy.alpha:
        return None
    own = (
        f"its own noise of {noise.value:.0%}" if "flip" in certificate.evidence.probes else "chance explains"
    )
    cause = f"The canary found {moved} of {len(pairs)} answers changed, more than {own}."
    return Objection("model_changed", f"{cause} {RECERTIFY}")
