"""The report's plain sentences on a question of ratings or classes."""

from voirdire.calibrate.policy import Policy
from voirdire.evaluate.question.distribution import Distribution
from voirdire.scales.kinds import read_scale

_CLASSES_NAMED = 3


def figure(found: Distribution) -> str:
    """The one number that stands for it. Classes of which none is good have the commonest."""
    if not found.answers.total:
        return ""
    if found.mean is None:
        return _commonest(found)[0][0]
    return _shown(found, found.mean.best.value or 0)


def rate(found: Distribution, noun: str) -> str:
    if not found.answers.total:
        return f"No {noun} was scored."
    main = found.mean or next(iter(found.shares.values()))
    doubt = "" if main.corrected else " This is not corrected for the judge's mistakes."
    if found.mean is None:
        shares = ", ".join(f"{name} {share:.1%}" for name, share in _commonest(found)[:_CLASSES_NAMED])
        return f"The commonest classes of {noun} are {shares}.{doubt}"
    about = "an estimated " if main.corrected else ""
    if found.is_share:
        said = f"The share of {noun}s that are {' or '.join(found.good)} is {about}{figure(found)}."
    else:
        said = f"The mean rating of a {noun} is {about}{figure(found)}, on the scale {found.scale}."
    if main.corrected and (limits := main.corrected.limits()):
        return f"{said} It is very likely between {_shown(found, limits[1])} and {_shown(found, limits[2])}."
    return said + doubt


def evidence(found: Distribution, policy: Policy) -> str:
    """What the labels show of its judge, to follow "labels show that"."""
    scale = read_scale(found.scale)
    right = f"{100 * policy.floor_for(scale):g}% or more of its answers are right"
    return f"{right}, counting a rating that is one point off as half right" if scale.ordered else right


def _commonest(found: Distribution) -> list[tuple[str, float]]:
    return sorted(((name, it.best.value or 0) for name, it in found.shares.items()), key=lambda it: -it[1])


def _shown(found: Distribution, value: float) -> str:
    return f"{value:.1%}" if found.is_share else f"{value:.2f}"
