"""Print certificates."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from voirdire.calibrate.audits import Audits
from voirdire.calibrate.certificate import Certificate, best_first, certificate_path
from voirdire.calibrate.draws import stored_draws
from voirdire.calibrate.policy import load_policy
from voirdire.calibrate.rules import SOURCE_WORDS
from voirdire.calibrate.sequential.claims import Bet, Walk
from voirdire.cli import scale_view
from voirdire.cli.after_certifying import step_after_certifying
from voirdire.cli.output import heading, say, suggest_next, table
from voirdire.cli.usage import print_usage
from voirdire.evaluate.suite import suite_that_lists
from voirdire.goldsets.loading import load_gold
from voirdire.llm.usage import Usage
from voirdire.reports.wording import UNDECIDED_COUNT, decimal, money
from voirdire.stats.sequential import log_evidence_path
from voirdire.verdicts import RESOLVED
from voirdire.workspace import Workspace

_MOST_IN_DETAIL = 3
_CHART_WIDTH = 16
_BARS = "▁▂▃▄▅▆▇█"


def print_certificates(
    certificates: Sequence[Certificate],
    workspace: Workspace,
    *,
    next_step: str | None = None,
    new_suite: Path | None = None,
) -> None:
    ranked = sorted(certificates, key=best_first)
    by_question = [
        [each for each in ranked if each.question == question]
        for question in dict.fromkeys(each.question for each in certificates)
    ]
    for at, of_question in enumerate(by_question):
        if at:
            say()
        _print_question(of_question, workspace)
    if revoked := [each.judge for each in ranked if _is_revoked(each, workspace)]:
        say(f"Audits have revoked {', '.join(revoked)} on this gold set, so the gate stays closed.")
        next_step = "voirdire status"
    if new_suite:
        say(f"Wrote {new_suite.relative_to(workspace.root)}, a suite in which a certified judge scores.")
    elif next_step is None:
        _print_how_to_list([best for best, *_ in by_question], workspace)
    still_open = (each for each in by_question if each[0].decision != "certified")
    suggest_next(next_step or step_after_certifying(next(still_open, by_question[0]), workspace))


def _is_revoked(certificate: Certificate, workspace: Workspace) -> bool:
    question, name = certificate.question, certificate.gold.name
    if name not in workspace.definitions("gold set") or not stored_draws(workspace, question):
        return False
    audits = Audits(load_gold(name, workspace=workspace), question, load_policy(workspace), workspace)
    return audits.of(certificate.judge, certificate.fingerprint).state == "revoked"


def _print_how_to_list(best: Sequence[Certificate], workspace: Workspace) -> None:
    for each in best:
        can_score = (
            each.decision == "certified"
            and not each.scale.paired
            and each.judge in workspace.definitions("judge")
        )
        if can_score and not suite_that_lists(each.judge, each.gold.name, workspace, each.question):
            place = "resolution" if each.question == RESOLVED else f"questions: {each.question}"
            say(f"To let it score, put this in a suite under '{place}':")
            say(f"{{gold: {each.gold.name}, judges: [{each.judge}]}}", indent=2)


def _print_question(ranked: Sequence[Certificate], workspace: Workspace) -> None:
    first = ranked[0]
    _print_gold(first)
    if len(ranked) > 1:
        say()
        rows = [{"judge": each.judge, "decision": each.outcome, **_in_brief(each)} for each in ranked]
        columns = list(dict.fromkeys(column for row in rows for column in row))
        table(columns, [[row.get(column, "") for column in columns] for row in rows], left=2)
    for certificate in ranked:
        heading(f"{certificate.judge}: {certificate.outcome}")
        for reason in certificate.reasons:
            say(reason, indent=2)
        if len(ranked) <= _MOST_IN_DETAIL:
            say()
            if certificate.evidence.walk:
                _print_queues(certificate, certificate.evidence.walk)
                if not certificate.gold.labels:
                    continue
                say()
            table(["measure", "value (95% interval)"], _measures(certificate), left=2)
            if certificate.on_scale:
                scale_view.print_confusion(certificate.on_scale)
    _print_notes(ranked, workspace)
    usage: dict[str, Usage] = {}
    for certificate in ranked:
        usage |= {name: usage.get(name, Usage()) + used for name, used in certificate.usage.items()}
    print_usage(usage)
    gold = first.gold
    path = certificate_path(
        workspace, gold=gold.name, question=first.question, judge=first.judge, dev=gold.split == "dev"
    )
    say(f"\nStored in {path.parent.relative_to(workspace.root)}")


def _in_brief(certificate: Certificate) -> dict[str, str]:
    c, figures = certificate, certificate.on_scale
    shown = (
        {"score": figures.score, "bound": figures.bound, "kappa": figures.kappa.value}
        if figures
        else {"precision": c.precision, "bound": c.precision_bound, "recall": c.recall}
    )
    alt_test = {"alt-test": f"{c.alt_test.winning_rate:.2f}"} if c.alt_test else {}
    return {name: decimal(value) for name, value in shown.items()} | alt_test


def _print_gold(certificate: Certificate) -> None:
    gold, raters = certificate.gold, certificate.raters
    sources = " or ".join(SOURCE_WORDS[source] for source in certificate.evidence.sources)
    labels = f"{gold.labels:,} labels for '{certificate.question}'" + (f", {sources}" if sources else "")
    measure = (
        f"An answer is {certificate.scale.expected}, and scores from 0 to 1"
        if certificate.on_scale
        else f"Precision is that of '{certificate.certified_class}' verdicts"
    )
    standard = f"{'the' if certificate.on_scale else 'its'} floor is {certificate.floor:g}"
    if certificate.policy.get("standard") == "alt-test":
        standard = "the standard is the alt-test, and not a floor"
    say(f"Gold set {gold.name}, split {gold.split}: {labels}. {measure}; {standard}.")
    if certificate.undecided and not certificate.on_scale:
        say(UNDECIDED_COUNT)
    say(f"Agreement among raters (alpha): {raters.krippendorff_alpha.as_decimal()}.")
    if raters.ceiling:
        say(f"Precision of a rater against the others: {raters.ceiling.precision.as_decimal()}.")
    elif raters.score is not None:
        say(f"Mean score of a rater against the others: {raters.score:.3f}.")


def _print_queues(certificate: Certificate, walk: Walk) -> None:
    rows = [
        (
            f"  against always {bet.claim.answer}" if bet.claim.role == "guard" else bet.claim.queue,
            f"{walk.share(bet.claim.queue):.0%}",
            f"{len(bet.claim.scores):,}",
            f"{bet.floor:.3g}",
            f"{bet.evidence:,.1f} of {bet.threshold:,.0f}",
            _sparkline(bet),
        )
        for bet in certificate.bets()
    ]
    table(["queue", "of pool", "labels", "floor", "evidence", "so far"], rows)


def _sparkline(bet: Bet) -> str:
    """From where it would be given up on, to its threshold."""
    path = log_evidence_path(bet.claim.scores, bet.floor) / math.log(bet.threshold)
    points = (
        path[(len(path) * step - 1) // _CHART_WIDTH] for step in range(1, _CHART_WIDTH + 1) if len(path)
    )
    return "".join(_BARS[int(min(max((point + 1) / 2, 0), 1) * (len(_BARS) - 1))] for point in points)


def _measures(certificate: Certificate) -> Iterator[tuple[str, str]]:
    c = certificate
    yield from scale_view.measures(c.on_scale) if c.on_scale else _yes_or_no_measures(c)
    yield "abstained, errors", f"{c.abstained}, {c.errors}"
    if c.lowest_base_rate:  # It is 0 if no mistake was seen, which does not show that any rate will do.
        yield f"true '{c.certified_class}' rate needed for the floor", f"{c.lowest_base_rate:.0%}"
    if c.gold.split != "dev":
        yield "attempt", str(c.evidence.attempt.number)
    yield from _optional_measures(certificate)


def _yes_or_no_measures(certificate: Certificate) -> Iterator[tuple[str, str]]:
    c, metrics = certificate, certificate.metrics
    other = "fail" if c.certified_class == "pass" else "pass"
    yield "precision", metrics.precision.as_decimal()
    yield "  one-sided lower bound", decimal(c.precision_bound)
    if c.evidence.looks > 1 and not c.evidence.walk:
        yield f"  allowing for {c.evidence.looks} uses of the labels", decimal(c.precision_bound_for_looks)
    if c.undecided:
        yield f"  with {c.undecided:,} undecided against it", decimal(c.precision_with_undecided)
    yield "recall", metrics.recall.as_decimal()
    yield "specificity", metrics.specificity.as_decimal()
    yield "F1", metrics.f1.as_decimal()
    yield "kappa", metrics.kappa.as_decimal()
    yield f"precision of '{other}'", c.other_class.precision.as_decimal()
    yield "tp, fp, fn, tn", f"{c.tp}, {c.fp}, {c.fn}, {c.tn}"


def _optional_measures(certificate: Certificate) -> Iterator[tuple[str, str]]:
    if alt_test := certificate.alt_test:
        yield "alt-test's winning rate (0.5 passes)", alt_test.as_text()
        yield "  advantage probability", f"{alt_test.advantage_probability:.2f}"
    if certificate.score_threshold is not None:
        yield "threshold on its score", f"{certificate.score_threshold:.4g}"
    if certificate.threshold is not None:
        yield "abstains below a confidence of", decimal(certificate.threshold)
    if certificate.reliability:
        yield "Brier score", certificate.reliability.brier_score.as_decimal()
    if raters := certificate.against_raters:
        yield "F1, mean over raters", decimal(raters.f1)
    if location := certificate.location:
        yield "exact turn", location.exact.as_decimal()
        if location.exact_lenient != location.exact:
            yield "  with no answer as no failure", location.exact_lenient.as_decimal()
        yield "within one turn", location.within_one.as_decimal()
        if location.mean_lateness is not None:
            yield "turns late, on average", f"{location.mean_lateness:+.2f}"
    if certificate.usage:
        yield "cost per 1,000 conversations", money(certificate.cost_per_1000)
    for stage, answered in certificate.stages.items():
        yield f"answered by {stage}", f"{answered / certificate.gold.labels:.1%}"
    for name, moved in certificate.evidence.probes.items():
        yield f"moved by the probe {name}", moved.estimate(if_empty="no item to probe").as_percent()


def _print_notes(certificates: Sequence[Certificate], workspace: Workspace) -> None:
    notes = list(dict.fromkeys(warning for each in certificates for warning in each.warnings))
    notes += [
        f"{c.judge}'s most common error: {c.commonest_error}" for c in certificates if c.commonest_error
    ]
    floor = load_policy(workspace).for_question(certificates[0].question).floor_for(certificates[0].scale)
    if floor != certificates[0].floor:
        notes.append(f"A run decides again at the policy's floor of {floor:g}.")
    if any(each.alt_test for each in certificates) and len(certificates) > _MOST_IN_DETAIL:
        notes.append(
            "The alt-test's figure is the share of raters whom a judge is shown to match; 0.5 passes."
        )
    if notes:
        heading("Notes")
    for note in notes:
        say(note, indent=2)
