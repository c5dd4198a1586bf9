"""What the gate asks of a judge of ratings, classes or pairs, besides that its score clears the floor."""

from collections.abc import Iterator

from voirdire.calibrate.on_scale import Scores
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.reasons import Reason, below
from voirdire.scales.base import Scale
from voirdire.scales.kinds import read_scale
from voirdire.stats.bounds import Proportion
from voirdire.verdicts import Value


def worst_p_value(scores: Scores, policy: Policy) -> float:
    """All of its tests must pass, so they need no correction, and the weakest stands for them."""
    floor = policy.floor_for(read_scale(scores.scale))
    means = [scores.mean, *_critical(scores, policy).values()]
    return max(*(mean.p_value(floor) for mean in means), constants_p_value(scores))


def constants_p_value(scores: Scores) -> float:
    return max((1 / max(constant.evidence, 1) for constant in scores.constants), default=0.0)


def answered_failures(answered: Proportion, *, paired: bool = False) -> list[Reason]:
    if 2 * answered.successes >= answered.count:
        return []
    did = "named a winner of" if paired else "answered"
    return [Reason("unanswered", f"It {did} {answered.successes:,} of {answered.count:,} items, under half.")]


def failures(scores: Scores, policy: Policy) -> Iterator[Reason]:
    scale = read_scale(scores.scale)
    floor, mean = policy.floor_for(scale), scores.mean.value
    if mean is not None and mean < floor:
        yield Reason("precision", f"Its mean score {below(mean, floor)} is under the floor {floor:g}.")
    yield from answered_failures(scores.committed, paired=scale.paired)
    best = max(scores.constants, key=lambda constant: constant.score, default=None)
    if best and mean is not None and mean <= best.score + 1e-12:
        against = f"which scores {best.score:.3f} against its {mean:.3f}"
        yield Reason("constant", f"It is no better than always answering {best.answer}, {against}.")
    for name, score in _critical(scores, policy).items():
        if score.value is None:
            yield Reason("critical", f"It never answered '{name}', which the policy names as critical.")
        elif score.value < floor:
            shown = f"{below(score.value, floor)}, under the floor {floor:g}"
            yield Reason("critical", f"Where it answers the critical '{name}' it scores {shown}.")


def shortfalls(scores: Scores, policy: Policy, alpha: float) -> Iterator[Reason]:
    """What it may well do, but is not shown to at the level `alpha`."""
    floor, mean = policy.floor_for(read_scale(scores.scale)), scores.mean.value or 0
    weakest = min(scores.constants, key=lambda constant: constant.evidence, default=None)
    if (
        weakest
        and constants_p_value(scores) > alpha
        and all(mean > it.score + 1e-12 for it in scores.constants)
    ):
        against = f"which scores {weakest.score:.3f} against its {mean:.3f}"
        yield Reason("constant", f"It is not yet shown to beat always answering {weakest.answer}, {against}.")
    for name, score in _critical(scores, policy).items():
        if (score.value or 0) >= floor and score.p_value(floor) > alpha:
            few = f"but {score.count:,} such answers are too few to show that it clears the floor {floor:g}"
            yield Reason(
                "critical", f"Where it answers the critical '{name}' it scores {score.value:.3f}, {few}."
            )


def critical_answers(scale: Scale, policy: Policy) -> dict[str, Value | None]:
    """Those that the policy names, by name. One that is not on the scale is None, and can never be given."""
    parsed = {name: scale.parse(name) for name in policy.critical_classes}
    return {name if value is None else str(value): value for name, value in parsed.items()}


def _critical(scores: Scores, policy: Policy) -> dict[str, Proportion]:
    names = critical_answers(read_scale(scores.scale), policy)
    return {name: scores.by_answer.get(name, Proportion.of(0, 0)) for name in names}
