"""Two judges or two releases compared, in words, for the terminal and notebooks alike."""

from voirdire.evaluate.releases.comparison import Finding
from voirdire.evaluate.releases.counts import QuestionChange
from voirdire.evaluate.releases.head_to_head import HeadToHead
from voirdire.improve.comparison import JudgeComparison
from voirdire.reports.breakdowns import changed_view, hint_text
from voirdire.reports.model import ReleaseComparison
from voirdire.reports.wording import mix_text, money
from voirdire.viewable import Table, View

_MOST_SCENARIOS_LISTED = 5


def judges_view(result: JudgeComparison) -> View:
    a, b = result.current, result.candidate
    titles = {"replace": f"Replace {a.judge} with {b.judge}", "keep": f"Keep {a.judge}"}
    rows = [
        (letter, it.precision.as_decimal(), it.recall.as_decimal(), money(it.cost_per_1000))
        for letter, it in (("A", a), ("B", b))
    ]
    rows.append(("B - A", result.precision_change.as_decimal(), result.recall_change.as_decimal(), ""))
    groups = f" in {result.groups:,} groups" if result.groups < result.labels else ""
    about = (
        f"A is {a.judge}, and B is {b.judge}. The margin is {result.margin:g}."
        f" Gold set {result.gold}, split {result.split}: {result.labels:,} labels{groups}."
    )
    return View(
        titles.get(result.decision, "Cannot tell without more labels"),
        notes=result.reasons,
        tables=[
            Table(["", "precision (95% interval)", "recall (95% interval)", "per 1,000"], rows, 1, about)
        ],
        parts=[View("Notes", notes=result.warnings)] if result.warnings else [],
    )


def comparison_view(result: ReleaseComparison) -> View:
    parts = [_head_to_head(result.head_to_head, result.after)] if result.head_to_head else []
    for each in (result, *result.others):
        run = f" ({each.kind}, suite {each.suite})" if result.others else ""
        findings = {finding.question: finding for finding in each.findings}
        parts += [
            _question(f"{question}{run}", change, findings.get(question), each.after)
            for question, change in each.questions.items()
        ]
        parts += [changed_view(each), _doubtful_scenarios(each)]
    notes = [failure.text for failure in result.failures]
    return View(_decision(result), notes=notes, parts=[part for part in parts if not part.is_empty])


def _decision(result: ReleaseComparison) -> str:
    before, after = result.before, result.after
    if any(each.decision == "worse" for each in (result, *result.others)):
        return f"{after} is worse than {before}."
    if result.decision == "better":
        better = [name for name, change in result.questions.items() if change.decision == "better"]
        on = f" on {' and '.join(better)}" if 0 < len(better) < len(result.questions) else ""
        return f"{after} is better than {before}{on}{', but it fails' if result.failures else ''}."
    if result.failures:
        return f"{after} fails against {before}."
    return f"Cannot tell yet whether {after} differs from {before}."


def _question(title: str, change: QuestionChange, finding: Finding | None, after: str) -> View:
    figure, tables, notes = change.figure, [], list(change.reasons)
    if figure.worth:
        whose = "the judge's" if change.by_judge else "the checks'"
        rows = [
            (change.before, figure.text(change.before_rate)),
            (after, figure.text(change.after_rate)),
            ("difference", change.difference_text),
        ]
        tables.append(Table(["release", f"{figure.name}, by {whose} count (95% interval)"], rows, left=2))
    if change.shares:
        shares = [(name, share.as_points()) for name, share in change.shares.items()]
        tables.append(Table(["class", "change in its share"], shares, left=2))
    if finding:
        if (labels := finding.verification) and labels.difference:
            size = figure.change_text(labels.difference)
            notes.append(f"By {labels.labels:,} labels on each: {labels.change}, {size}.")
        notes += filter(None, (mix_text(finding), hint_text(finding, figure)))
        notes += [each.blind_spot for each in finding.witnesses if each.narrowed and not each.objects]
    return View(f"{title}: {change.decision}", notes=notes, tables=tables)


def _head_to_head(found: HeadToHead, after: str) -> View:
    left_out = {"got no answer": found.unanswered, "conversations had no partner": found.unpaired}
    counts = [
        f"Of {found.pairs:,} pairs, {after} won {found.wins:,}, tied {found.ties:,}"
        f" and lost {found.losses:,}",
        *(f"{count:,} {what}" for what, count in left_out.items() if count),
    ]
    unlike = (
        f"{found.other_requests:,} pairs share an id but open with different requests, so a win or a loss"
        " may come from the traffic. Replay the same conversations on both releases."
    )
    figures = {
        "win rate by the judge's count, with a tie as half": found.raw_win_rate,
        "win rate by labels": found.corrected_win_rate,
        "followed position": found.follows_position,
    }
    return View(
        f"{found.question}, in pairs: {found.decision}",
        {name: figure.as_percent() for name, figure in figures.items() if figure},
        [
            f"{'; '.join(counts)}.",
            *([unlike] if found.other_requests else []),
            f"{found.note} {found.judge} is certified on '{found.gold}'. {found.standing}",
        ],
    )


def _doubtful_scenarios(comparison: ReleaseComparison) -> View:
    doubtful = [fall for fall in comparison.scenarios if not fall.beyond_chance]
    notes = [
        f"{fall.scenario}: {fall.as_text()}."
        + (f" About {fall.repeats_needed} repeats would tell." if fall.repeats_needed else "")
        for fall in doubtful[:_MOST_SCENARIOS_LISTED]
    ]
    return View("Scenarios that fell, but by no more than chance could explain", notes=notes)
