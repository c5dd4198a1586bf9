"""How one question's rate changed from one run to another."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from voirdire.evaluate.question.distribution import Distribution
from voirdire.evaluate.question.raw_change import (
    raw_change,
    scored_shift,
    scored_shift_text,
    widened_for_shift,
)
from voirdire.evaluate.question.result import Basis, QuestionResult
from voirdire.evaluate.question.scale_change import shift_by_one_judge, shift_of_corrected
from voirdire.stats.bounds import Proportion
from voirdire.stats.correction import corrected_difference, difference, rogan_gladen
from voirdire.stats.estimate import Estimate
from voirdire.stats.significance import p_value_of

Decision = Literal["better", "worse", "cannot tell"]
Obstacle = Literal["stopped", "outage", "unscored", "scorers_differ", "scored_share_moved", "shift"]


class QuestionChange(Struct, frozen=True, kw_only=True):
    """`difference` is `after_rate` less `before_rate`."""

    decision: Decision = "cannot tell"
    difference: Estimate
    corrected: bool
    """The rates and their difference are corrected for the scorer's errors."""
    before_rate: Estimate
    after_rate: Estimate
    reasons: list[str]
    p_value: float | None = None
    """One-sided, towards the side that the difference is on, before any correction."""
    obstacle: Obstacle | None = None
    """Why the two could not be compared."""
    unverified: bool = False
    """Traffic has shifted from the gold set, so nothing shows how well the scorer does on either run."""
    figure: str = "rate"
    """What the rates are: `rate` for a share of passes, or its name on a scale, such as a mean rating."""
    is_rating: bool = False
    shares: dict[str, Estimate] = {}
    """On a scale: the change in each answer's share. The intervals hold one at a time, and decide nothing."""

    def as_text(self, figure: Estimate) -> str:
        """Of `before_rate` or `after_rate`."""
        return figure.as_rating() if self.is_rating else figure.as_percent()

    @property
    def difference_text(self) -> str:
        return self.difference.as_rating(signed=True) if self.is_rating else self.difference.as_points()


def not_comparable(old: QuestionResult, new: QuestionResult, obstacle: Obstacle, *why: str) -> QuestionChange:
    before, after = (
        each.on_scale.raw_mean if each.on_scale else each.basis.passed_of_scored.estimate(if_empty="none")
        for each in (old, new)
    )
    change = QuestionChange(
        difference=Estimate.undefined("not comparable"),
        corrected=False,
        before_rate=before,
        after_rate=after,
        reasons=list(why),
        obstacle=obstacle,
    )
    return _named(change, new.on_scale) if new.on_scale else change


def _named(change: QuestionChange, found: Distribution) -> QuestionChange:
    return replace(change, figure=found.name, is_rating=not found.is_share)


def _on_scale(old: QuestionResult, new: QuestionResult) -> QuestionChange:
    before, after = old.on_scale, new.on_scale
    if not before or not after or before.scale != after.scale:
        return not_comparable(old, new, "scorers_differ", "The question's scale changed.")
    own_labels = old.correction.method == new.correction.method == "ppi"
    same_judge = old.basis.fingerprint == new.basis.fingerprint
    shift = shift_of_corrected(before, after) if own_labels or not same_judge else None
    if not (shift and own_labels) and scored_shift(old.basis, new.basis):
        why = f"{scored_shift_text(old.basis, new.basis)}, so the figures are of different things."
        return not_comparable(old, new, "scored_share_moved", why)
    if not shift and not same_judge:
        advice = (
            "Uncorrected figures from different judges are never compared: run both releases with one suite."
        )
        return not_comparable(old, new, "scorers_differ", "The judges differ or were edited.", advice)
    return _named(QuestionChange(**(shift or shift_by_one_judge(before, after))._asdict()), after)


def change_between(old: QuestionResult, new: QuestionResult) -> QuestionChange:
    """For two sound results. The decision is left open, since it depends on what else is tested."""
    if old.had_other_traffic(new):
        return _across_traffic(old, new)
    if not (old.has_shifted or new.has_shifted):
        return _on_like_traffic(old, new)
    change = _on_like_traffic(
        old, replace(new, on_scale=new.on_scale and replace(new.on_scale, confusion=None))
    )
    if change.corrected or change.obstacle:
        return change
    doubt = "This is unverified: the runs are like each other, and unlike the gold set."
    return replace(change, unverified=True, reasons=[*change.reasons, doubt])


def _across_traffic(old: QuestionResult, new: QuestionResult) -> QuestionChange:
    why = "The users of the two runs asked for different things."
    mix = f"{why} So a change may come from the traffic, and not from the release."
    before, after = old.corrected_rate, new.corrected_rate
    if before and after and not before.note and not after.note:
        return _of_own_rates(
            before, after, "Each rate is corrected with labels on traffic like its own.", mix
        )
    if old.on_scale and old.correction.method == new.correction.method == "ppi":
        change = _on_scale(old, new)
        return replace(change, reasons=[*change.reasons, mix])
    return not_comparable(old, new, "shift", why, "For the labels that settle it, see: voirdire status")


def _on_like_traffic(old: QuestionResult, new: QuestionResult) -> QuestionChange:
    if old.on_scale or new.on_scale:
        return _on_scale(old, new)
    if old.corrected_rate and new.corrected_rate and old.correction.method == new.correction.method == "ppi":
        how = "Each rate is corrected with labels on its own conversations."
        return _of_own_rates(old.corrected_rate, new.corrected_rate, how)
    if old.basis.fingerprint != new.basis.fingerprint:
        return _across_scorers(old, new)
    if old.correction.sensitivity and (corrected := _corrected(old, new)):
        if "ppi" not in (old.correction.method, new.correction.method):
            return corrected
        own = "One release also has labels of its own, so the rate that is shown for it elsewhere may differ."
        return replace(corrected, reasons=[*corrected.reasons, own])
    how = "These are raw rates from the same scorer, whose errors are not corrected for."
    return _uncorrected(old, new, old.basis, new.basis, how)


def corrected_as(latest: QuestionResult, result: QuestionResult) -> Estimate | None:
    """An earlier result's corrected rate, with today's error rates where it took them from the gold set."""
    then, now = result.correction, latest.correction
    is_alike = result.basis.fingerprint == latest.basis.fingerprint and not result.had_other_traffic(latest)
    if then.method != "rogan-gladen" or not is_alike:
        return result.corrected_rate
    is_outdated = (then.sensitivity, then.specificity) != (now.sensitivity, now.specificity)
    if is_outdated and now.sensitivity and now.specificity:
        raw = result.basis.counted_for(now).passed
        return rogan_gladen(raw, sensitivity=now.sensitivity, specificity=now.specificity)
    return result.corrected_rate


def _of_own_rates(before: Estimate, after: Estimate, *reasons: str) -> QuestionChange:
    change = difference(before, after)
    return QuestionChange(
        difference=change,
        corrected=True,
        before_rate=before,
        after_rate=after,
        reasons=list(reasons),
        p_value=p_value_of(change),
    )


def _across_scorers(old: QuestionResult, new: QuestionResult) -> QuestionChange:
    scorers = ", then ".join(", ".join(each.basis.scorers) for each in (old, new))
    who = f"The scorers differ ({scorers}) or were edited."
    before, after = old.corrected_rate, new.corrected_rate
    if before and after and not before.note and not after.note:
        how = "Each rate is corrected for its own scorer's errors, assuming that they carry over."
        return _of_own_rates(before, after, who, how)
    if checks := old.shared_bases(new):
        return _uncorrected(old, new, *checks, who, "These are raw rates of the checks alone.")
    advice = "Raw rates from different scorers are never compared: run both releases with one suite."
    return not_comparable(old, new, "scorers_differ", who, advice)


def _corrected(earlier: QuestionResult, later: QuestionResult) -> QuestionChange | None:
    """Worked out afresh: the earlier run may have had fewer labels, or either run labels of its own."""
    correction = later.correction
    old, new = (result.basis.counted_for(correction) for result in (earlier, later))
    if not (correction.sensitivity and correction.specificity):
        return None
    error_rates = {"sensitivity": correction.sensitivity, "specificity": correction.specificity}
    raw = raw_change(old, new, of_scored=False)
    notes = raw.notes
    if not correction.unscored_by_class and (shift := scored_shift(old, new)):
        raw = raw._replace(difference=widened_for_shift(raw.difference, shift))
        notes.append(f"{scored_shift_text(old, new)}, and the interval allows for those either way.")

    def corrected_rate(result: QuestionResult, rate: Proportion) -> Estimate:
        """The run's own figure where it is of the same conversations, so that the two agree."""
        whole = result.basis.counted_for(correction).passed
        has_own = result.correction.method == "rogan-gladen" and rate == whole
        own = corrected_as(later, result) if has_own else None
        return own or rogan_gladen(rate, **error_rates)

    before, after = corrected_rate(earlier, raw.before), corrected_rate(later, raw.after)
    change = corrected_difference(raw.difference, **error_rates)
    if (limits := change.limits()) and before.value is not None and after.value is not None:
        # A corrected rate stops at 0 and 1, and the difference must be that of the rates shown.
        value = after.value - before.value
        if not value and abs(limits[0]) > 1e-9:
            return None
        change = Estimate(value, min(limits[1], value), max(limits[2], value))
    how = "Both rates are corrected with the same error rates, assuming that they hold for both releases."
    doubts = dict.fromkeys(f"But {rate.note}." for rate in (before, after) if rate.note)
    return QuestionChange(
        difference=change,
        corrected=True,
        before_rate=before,
        after_rate=after,
        reasons=[how, *notes, *doubts],
        p_value=raw.p_value,
    )


def _uncorrected(
    old: QuestionResult, new: QuestionResult, before: Basis, after: Basis, *reasons: str
) -> QuestionChange:
    if scored_shift(before, after):
        why = f"{scored_shift_text(before, after)}, so the raw rates are of different things."
        return not_comparable(old, new, "scored_share_moved", why)
    raw = raw_change(before, after, of_scored=True)
    return QuestionChange(
        difference=raw.difference,
        corrected=False,
        before_rate=raw.before.estimate(),
        after_rate=raw.after.estimate(),
        reasons=[*reasons, *raw.notes],
        p_value=raw.p_value,
    )
