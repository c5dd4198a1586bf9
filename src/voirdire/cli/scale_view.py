"""Print the figures of a judge of ratings, classes or pairs, and those that it gives."""

from collections.abc import Iterator

from voirdire.calibrate.on_scale import ScaleFigures
from voirdire.cli.output import say, table
from voirdire.evaluate.question.distribution import Distribution
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.question.words import threshold_text
from voirdire.scales.kinds import read_scale

_MOST_ANSWERS_ACROSS = 11


def measures(figures: ScaleFigures) -> Iterator[tuple[str, str]]:
    scale = read_scale(figures.scale)
    shown = {"mean score": figures.score, "  one-sided lower bound": figures.bound}
    if constant := figures.best_constant:
        shown[f"  of always answering {constant.answer}"] = constant.score
    shown["  of a rater against the others"] = figures.raters_score
    yield from ((name, f"{value:.3f}") for name, value in shown.items() if value is not None)
    yield "kappa, with quadratic weights" if scale.ordered else "kappa", figures.kappa.as_decimal()
    yield "named a winner" if scale.paired else "answered", f"{figures.answered or 0:.1%}"
    if scale.paired:
        position = figures.follows_position
        yield "followed position", position.as_percent() if position else "not known: asked in one order"
    for answer, score in figures.by_answer.items():
        yield f"{'score' if scale.worth else 'precision'} of '{answer}'", score.as_decimal()


def print_confusion(figures: ScaleFigures) -> None:
    answers = [str(answer) for answer in figures.answers]
    say()
    if len(answers) > _MOST_ANSWERS_ACROSS:
        say("The confusion matrix is too wide to print; --json has it.", indent=2)
        return
    rows = [
        (label, *(f"{round(count, 1):,g}" for count in counts))
        for label, counts in zip(answers, figures.confusion, strict=True)
    ]
    table(["people said \\ the judge said", *answers], rows)


def print_distribution(result: QuestionResult, found: Distribution) -> None:
    if found.answers.total:
        rows = [
            [name, share.raw.as_percent(), share.corrected.as_percent() if share.corrected else "none"]
            for name, share in found.shares.items()
        ]
        if mean := found.mean:
            rows.append(
                [
                    found.name,
                    found.as_text(mean.raw),
                    found.as_text(mean.corrected) if mean.corrected else "none",
                ]
            )
        table(["answer", "raw (95% interval)", "corrected"], rows, left=3)
    if result.at_least is not None:
        say(f"Must reach: {threshold_text(result, result.at_least)}", indent=2)
    say(result.correction.note, indent=2)
