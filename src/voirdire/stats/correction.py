"""From the rate that a judge reports to the true rate, and from two rates to their difference.

Every gated run imports this, so it uses nothing heavier than `math`.
"""

import math

from voirdire.stats.bounds import Proportion
from voirdire.stats.estimate import Z_95, Estimate

# Correcting divides by sensitivity + specificity - 1. Below this, any drift in them grows fivefold.
_LEAST_SKILL = 0.2


def rogan_gladen(raw: Proportion, *, sensitivity: Proportion, specificity: Proportion) -> Estimate:
    """The true rate, if the error rates carry over, with the interval of Lang and Reiczigel (2014).

    `sensitivity` is the share of true passes that are scored `pass`, and `specificity` the share of true
    failures that are not. A result with both a value and a `note` comes with that warning.
    """
    skill = _skill(sensitivity, specificity)
    if skill.value is None:
        return skill
    if raw.value is None:
        return Estimate.undefined("no conversation was scored")
    value = (raw.value - (1 - specificity.successes / specificity.count)) / skill.value

    rate, rate_variance = _smoothed(raw, Z_95**2 / 2)
    found, found_variance = _smoothed(sensitivity, 1)
    cleared, cleared_variance = _smoothed(specificity, 1)
    centre = (rate + cleared - 1) / (found + cleared - 1)
    variance = rate_variance + centre**2 * found_variance + (1 - centre) ** 2 * cleared_variance
    variance += 2 * abs(centre * (1 - centre)) * _most_covariance(sensitivity, specificity)
    reach = Z_95 * math.sqrt(variance) / (found + cleared - 1)
    centre += 2 * Z_95**2 * (centre * found_variance - (1 - centre) * cleared_variance)
    if centre + reach <= 0 or centre - reach >= 1:
        edge = _clip(centre)
        warning = "no true rate gives this raw rate, so the error rates do not carry over to this run"
        return Estimate(edge, _clip(edge - reach), _clip(edge + reach), warning)
    return _rate(value, centre, reach)


def prediction_powered(*, tp: float, fp: float, fn: float, tn: float, rest: Proportion) -> Estimate:
    """The true rate by PPI++ (Angelopoulos, Duchi and Zrnic 2023), however bad the judge.

    The counts are of a labelled random sample of the run; any verdict but `pass` counts as negative.
    `rest` is the share of `pass` among the conversations that have no label.

    The weight is tuned within the sample, which makes this the labelled rate under each verdict, averaged
    by how common the verdict is in the run. Taking the verdicts' variance from the whole run instead
    discounts even a perfect judge whenever the sample is lopsided.
    """
    labelled = tp + fp + fn + tn
    if not labelled:
        return Estimate.undefined("no conversation of the run is labelled")
    if not tp + fp or not fn + tn:
        rate, variance = _smoothed(_of_weights(tp + fn, labelled), Z_95**2 / 2)
        return _rate((tp + fn) / labelled, rate, Z_95 * math.sqrt(variance))

    passing = (tp + fp + rest.successes) / (labelled + rest.count)
    value = passing * tp / (tp + fp) + (1 - passing) * fn / (fn + tn)
    # About one more item in each cell, so that a sample with no mistake does not claim certainty.
    if_pass, pass_variance = _smoothed(_of_weights(tp, tp + fp), Z_95**2 / 4)
    if_not, not_variance = _smoothed(_of_weights(fn, fn + tn), Z_95**2 / 4)
    variance = passing**2 * pass_variance + (1 - passing) ** 2 * not_variance
    variance += (if_pass - if_not) ** 2 * passing * (1 - passing) / (labelled + rest.effective_count)
    return _rate(value, passing * if_pass + (1 - passing) * if_not, Z_95 * math.sqrt(variance))


def difference(before: Estimate, after: Estimate) -> Estimate:
    """`after` less `before`, for independent estimates (Zou and Donner's MOVER).

    Give it two raw rates from `Proportion.estimate`, or two rates corrected with separate labels.
    """
    if (first := before.limits()) is None:
        return Estimate.undefined(before.note or "the first rate has no interval")
    if (second := after.limits()) is None:
        return Estimate.undefined(after.note or "the second rate has no interval")
    (a, a_low, a_high), (b, b_low, b_high) = first, second
    return Estimate(
        b - a, b - a - math.hypot(b - b_low, a_high - a), b - a + math.hypot(b_high - b, a - a_low)
    )


def corrected_difference(raw: Estimate, *, sensitivity: Proportion, specificity: Proportion) -> Estimate:
    """The difference of two rates that are corrected with the same error rates, from their `raw` one.

    The shared false-positive rate cancels, which leaves raw / (sensitivity + specificity - 1). The interval
    is Fieller's, and excludes zero exactly when the raw one does. `raw` may be paired or unpaired.
    """
    skill = _skill(sensitivity, specificity)
    if (below := skill.limits()) is None:
        return skill
    if (above := raw.limits()) is None:
        return Estimate.undefined(raw.note or "the raw difference has no interval")
    change, low, high = above
    limits = change / below[0], _lowest_ratio(change, low, *below), -_lowest_ratio(-change, -high, *below)
    value, low, high = (_clip(limit, least=-1) for limit in limits)
    return Estimate(value, low, high)


def precision_at(base_rate: float, *, sensitivity: float, false_positive_rate: float) -> float | None:
    """Precision where `base_rate` of the items are truly positive. None if no verdict would be."""
    right, wrong = sensitivity * base_rate, false_positive_rate * (1 - base_rate)
    return right / (right + wrong) if right + wrong else None


def lowest_base_rate(floor: float, *, sensitivity: float, false_positive_rate: float) -> float | None:
    """The base rate below which precision is under `floor`. None for a judge that finds no positive."""
    if not sensitivity:
        return None
    wrong = floor * false_positive_rate
    return wrong / (wrong + (1 - floor) * sensitivity) if wrong else 0.0


def _skill(sensitivity: Proportion, specificity: Proportion) -> Estimate:
    """Youden's index, or why it is too uncertain to divide by."""
    if sensitivity.value is None or specificity.value is None:
        return Estimate.undefined("the gold set needs both resolved and unresolved conversations")
    value = sensitivity.value + specificity.value - 1
    found, found_variance = _smoothed(sensitivity, 1)
    cleared, cleared_variance = _smoothed(specificity, 1)
    variance = found_variance + cleared_variance + 2 * _most_covariance(sensitivity, specificity)
    centre, reach = found + cleared - 1, Z_95 * math.sqrt(variance)
    if value < _LEAST_SKILL or centre - reach <= 0:
        return Estimate.undefined("the scorer is too near chance on the gold set to correct for")
    return _rate(value, centre, reach)


def _most_covariance(*rates: Proportion) -> float:
    """A judge may be lenient on a whole group, which moves both error rates. Assume the worst of that."""
    from_groups = (_smoothed(rate, 1)[1] * max(1 - rate.effective_count / rate.count, 0) for rate in rates)
    return math.sqrt(math.prod(from_groups))


def _lowest_ratio(top: float, top_low: float, bottom: float, bottom_low: float, bottom_high: float) -> float:
    """The least r with (top - r * bottom)^2 = (reach of top)^2 + (r * reach of bottom)^2."""
    bottom_reach = bottom_high - bottom if top_low >= 0 else bottom - bottom_low
    constant, middle = top**2 - (top - top_low) ** 2, top * bottom
    square = bottom**2 - bottom_reach**2
    root = math.sqrt(max(middle**2 - square * constant, 0))
    return constant / (middle + root) if middle > 0 else (middle - root) / square


def _of_weights(hits: float, size: float) -> Proportion:
    """For counts that need not be whole."""
    return Proportion(hits / size, 1, size)


def _smoothed(proportion: Proportion, added: float) -> tuple[float, float]:
    """The share and its variance, with `added` more successes and as many more failures."""
    size = proportion.effective_count + 2 * added
    share = ((proportion.value or 0) * proportion.effective_count + added) / size
    return share, share * (1 - share) / size


def _rate(value: float, centre: float, reach: float) -> Estimate:
    return Estimate(_clip(value), _clip(min(centre - reach, value)), _clip(max(centre + reach, value)))


def _clip(value: float, *, least: float = 0.0) -> float:
    return float(min(max(value, least), 1.0))
