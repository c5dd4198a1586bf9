"""The `compare` commands, which decide between two judges or two releases."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from voirdire.cli import options
from voirdire.cli.output import print_json, show, suggest_next, warn
from voirdire.concurrency import DEFAULT_CONCURRENCY

if TYPE_CHECKING:
    from voirdire.reports.model import ReleaseComparison


def judges_command(
    current: Annotated[str, Argument(metavar="A", help="The judge in use.")],
    candidate: Annotated[str, Argument(metavar="B", help="The judge that might replace it.")],
    gold: options.Gold,
    margin: Annotated[float, Option(help="The loss in precision or recall that you would accept.")] = 0.05,
    split: Annotated[Literal["test", "dev", "all"], Option(help="The labels to compare on.")] = "test",
    question: options.Question = None,
    concurrency: options.Concurrency = DEFAULT_CONCURRENCY,
    budget: options.Budget = None,
    json: options.Json = False,
) -> None:
    """Say whether judge B may replace judge A: replace, keep, or more labels."""
    from voirdire.evaluate.question.words import question_option
    from voirdire.improve.comparison import compare_judges
    from voirdire.reports.comparison_views import judges_view

    result = compare_judges(
        current,
        candidate,
        gold=gold,
        margin=margin,
        split=split,
        question=question,
        concurrency=concurrency,
        budget=budget,
    )
    if json:
        print_json(result)
        return
    show(judges_view(result), first=True)
    on_candidate = shlex.join([result.candidate.judge, "--gold", result.gold]) + question_option(
        result.question
    )
    steps = {"replace": f"voirdire certify {on_candidate}", "keep": f"voirdire explain {on_candidate}"}
    suggest_next(steps.get(result.decision, "voirdire gold sample LOGS --name NAME"))


def releases_command(
    before: Annotated[str, Argument(metavar="A", help="The earlier release.")],
    after: Annotated[str, Argument(metavar="B", help="The later release.")],
    kind: Annotated[
        Literal["logs", "simulation"] | None, Option(help="Only these runs, where the releases have both.")
    ] = None,
    suite: Annotated[
        str | None, Option("--suite", metavar="NAME", help="Only the runs of this suite.")
    ] = None,
    require_better: Annotated[
        bool, Option("--require-better", help="Exit 1 unless it is shown to be better.")
    ] = False,
    judge: Annotated[
        str | None, Option(metavar="NAME", help="Also ask this certified judge of pairs, for B's win rate.")
    ] = None,
    gold: Annotated[str | None, Option(metavar="NAME", help="Where it was certified, if on several.")] = None,
    question: options.Question = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="Write the pairs as JSONL, for labelling.")
    ] = None,
    concurrency: options.Concurrency = DEFAULT_CONCURRENCY,
    budget: options.Budget = None,
    json: options.Json = False,
) -> None:
    """Is B worse than A, better, or is it too early to tell? Exits 1 if it fails or cannot be checked."""
    from voirdire.cli.usage import print_usage
    from voirdire.reports.comparing import compare_releases
    from voirdire.reports.comparison_views import comparison_view

    result = compare_releases(
        before,
        after,
        kind=kind,
        suite=suite,
        judge=judge,
        gold=gold,
        question=question,
        pairs=pairs,
        concurrency=concurrency,
        budget=budget,
    )
    if json:
        print_json(result)
        for failure in result.failures:
            warn(failure.text)
    else:
        show(comparison_view(result), first=True)
        print_usage(result.head_to_head.usage if result.head_to_head else {})
        labelling = require_better and _labelling_until_better(result)
        if pairs:
            name = result.head_to_head.gold if result.head_to_head else "NAME"
            suggest_next(shlex.join(["voirdire", "gold", "sample", str(pairs), "--name", name, "--pairwise"]))
        else:
            suggest_next(labelling or f"voirdire report --release {shlex.quote(after)}")
    if result.failures or (require_better and result.decision != "better"):
        raise Exit(1)


def _labelling_until_better(result: "ReleaseComparison") -> str | None:
    """The command that asks for the labels that could still show a gain."""
    if result.failures or result.decision == "better":
        return None
    if (paired := result.head_to_head) and paired.verification and paired.verification.can_be_labelled:
        words = ["--release", result.after, "--suite", result.suite, "--for-rate", "--against", result.before]
        words += ["--judge", paired.judge, "--gold", paired.gold, "--question", paired.question]
        return shlex.join(["voirdire", "audit", *words, "--until-better"])
    unproven = (it for it in result.findings if it.verification and it.verification.can_be_labelled)
    return next((f"{it.labelling_command(result.after)} --until-better" for it in unproven), None)
