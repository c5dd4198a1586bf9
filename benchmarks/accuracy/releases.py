"""What verifying a release costs, and how often the rules for releases are wrong, on made-up releases.

    python benchmarks/accuracy/releases.py [TRIALS]    # 2,000 by default, which takes about half an hour

Every trial goes through the product's own order, scores and rules, and is looked at after every label. A run
has 5,000 conversations. Unless a row says otherwise, 80% are resolved, and the judge finds 95% of those and
passes 15% of the others. Nothing is tuned here. tests/releases/test_promise.py runs the same with few trials.
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
from msgspec import structs

from voirdire import Conversation
from voirdire.evaluate.question.lineup import Case, Lineup, order_of
from voirdire.evaluate.question.rate import Figure, Labelled, Order
from voirdire.evaluate.question.result import Contradictions, Count, GateEntry, QuestionResult
from voirdire.evaluate.question.tally import Profile
from voirdire.evaluate.releases.baseline import Earlier, next_references
from voirdire.evaluate.releases.comparison import Candidate
from voirdire.evaluate.releases.rules import check_release
from voirdire.evaluate.releases.verification import Goal, change_by_labels
from voirdire.evaluate.summary import Provenance, RunSummary
from voirdire.scales.kinds import read_scale
from voirdire.stats.bounds import Proportion
from voirdire.stats.labelled_mean import ONE_SIDED, TWO_SIDED, Scores
from voirdire.stats.sequential import labels_to_clear

GOAL = Goal(margin=0.10)


@dataclass(frozen=True)
class World:
    """An agent, its judge and its raters. The answers are numbered from the worst."""

    shares: tuple[float, ...] = (0.2, 0.8)
    judge: tuple[tuple[float, ...], ...] = ((0.85, 0.15), (0.05, 0.95))
    """The chance of each answer, in a row for each true one."""
    scale: str = "yes-no"
    trials: int = 1
    turns: int = 1
    """The trials of a task, and the turns of a conversation, are alike four times in five."""
    unsure: float = 0
    """The share of the truly worst answers of which raters are unsure."""
    learned: float = 0
    """The share of the first conversations on which the judge was fitted, and gives the best answer."""
    size: int = 5000

    @property
    def figure(self) -> Figure:
        return Figure.of(read_scale(self.scale))

    @property
    def truth(self) -> float:
        return float(np.dot(self.shares, sorted(self.figure.worth.values())))

    def fallen(self, by: float) -> "World":
        """Some of the best answers become the worst."""
        return replace(self, shares=(self.shares[0] + by, *self.shares[1:-1], self.shares[-1] - by))

    def labelled(self, random: np.random.Generator) -> Order:
        figure, cases = self.figure, _cases(self.size, self.trials)
        answers = sorted(figure.worth, key=figure.worth.get)
        shape = (len(cases), self.turns)
        of_task = random.choice(len(answers), len(cases) // self.trials, p=self.shares).repeat(self.trials)
        own = random.choice(len(answers), shape, p=self.shares)
        true = np.where(random.random(shape) < 0.8, of_task[:, None], own)
        said = (random.random((*shape, 1)) > np.cumsum(self.judge, axis=1)[true][..., :-1]).sum(axis=-1)
        learned = {case.conversation.id for case in cases if case.place < self.learned}
        lineup, profiles = Lineup(lambda it: it.id in learned), [Profile(answer) for answer in answers]
        turns = [None] if self.turns == 1 else range(1, self.turns + 1)
        for case, row in zip(cases, said.tolist(), strict=True):
            given = [profiles[-1 if case.conversation.id in learned else each] for each in row]
            lineup.add(case, turns, given, ())
        order = order_of(lineup.units(), figure)

        def label(id_: str, turn: int | None) -> Labelled:
            answer = true[int(id_), (turn or 1) - 1]
            is_unsure = answer == 0 and random.random() < self.unsure
            return Labelled((0, 1) if is_unsure else (figure.worth[answers[answer]],) * 2)

        entries = [structs.replace(each, label=label(each.id, each.turn)) for each in order.entries]
        return structs.replace(order, entries=entries)


@cache
def _cases(size: int, trials: int) -> list[Case]:
    def task(number: int) -> dict:
        return {"task_id": number // trials, "trial": number % trials} if trials > 1 else {}

    return [Case(Conversation(str(number), (), task(number))) for number in range(size)]


def without_the_judge(order: Order) -> Order:
    return Order([structs.replace(each, verdict=0, block=0) for each in order.entries])


def labels_to_pass(scores: Scores, floor: float, evidence: float) -> int | None:
    """The first look at which the scores are shown to be above the floor."""
    low, floor = ((each - scores.least) / (scores.most - scores.least) for each in (scores.low, floor))
    return labels_to_clear(low, floor, evidence)


def decided(gain: Scores) -> tuple[str, int]:
    """What labelling until told to stop ends in, and after how many labels."""
    looks = labels_to_pass(gain, -GOAL.margin, ONE_SIDED), labels_to_pass(-gain, 0, TWO_SIDED)
    count = min(each or len(gain) for each in looks)
    change = change_by_labels(replace(gain, low=gain.low[:count], high=gain.high[:count]), GOAL)
    return change if change in ("worse", "undecided") else "verified", count


def always_covers(scores: Scores, truth: float) -> bool:
    return not (labels_to_pass(scores, truth, TWO_SIDED) or labels_to_pass(-scores, -truth, TWO_SIDED))


def gain_between(
    before: World, after: World, random, seen: Callable[[Order], Order] = lambda it: it
) -> Scores:
    """Pairs have no baseline to label: their win rate is held against that of `before`, which is a half."""
    own = seen(after.labelled(random)).scores()
    return own - (before.truth if after.scale == "pairwise" else seen(before.labelled(random)).scores())


def outcomes(before: World, after: World, trials: int, **options) -> dict[str, float]:
    random, ends, labels, covered = np.random.default_rng(0), Counter(), 0, 0
    for _ in range(trials):
        gain = gain_between(before, after, random, **options)
        end, count = decided(gain)
        ends[end] += 1 / trials
        labels += count / trials
        covered += always_covers(gain, after.truth - before.truth) / trials
    return {"labels": labels, "verified": ends["verified"], "worse": ends["worse"], "covered": covered}


USUAL = World()
RATINGS = World((0.05, 0.1, 0.15, 0.3, 0.4), tuple(map(tuple, 0.7 * np.eye(5) + 0.3 * np.eye(5)[-1])), "1-5")
WORLDS = {
    "yes or no": USUAL,
    "a judge that is always wrong": replace(USUAL, judge=((0, 1), (1, 0))),
    "raters unsure of a fifth of the failures": replace(USUAL, unsure=0.2),
    "five trials of each task": replace(USUAL, trials=5),
    "four turns each": replace(USUAL, turns=4),
    "a judge that learned from some labels": replace(USUAL, learned=0.05),
    "ratings": RATINGS,
    "pairs": World((0.4, 0.2, 0.4), ((0.6, 0.3, 0.1), (0.2, 0.5, 0.3), (0.1, 0.2, 0.7)), "pairwise"),
}


def counted_run(number: int, world: World, certified: Proportion, random, *, labels: int) -> RunSummary:
    """A check applies to half of the conversations, and is wrong about one in twenty of those."""
    true = random.random(world.size) < world.truth
    passed = random.random(world.size) < np.take(world.judge, true.astype(int), axis=0)[:, 1]
    objects = (random.random(world.size) < 0.5) & (true == (random.random(world.size) < 0.05))
    mean = Proportion.of(passed.sum(), world.size).estimate()
    order = replace(world, size=labels).labelled(random) if labels else Order()
    result = QuestionResult(
        scale=world.scale,
        figure=world.figure,
        raw_rate=mean,
        passed=int(passed.sum()),
        failed=int((~passed).sum()),
        unscored=0,
        gate=[GateEntry("judge", True, [])],
        counts=[
            Count(scorers=["judge"], fingerprint="", by_judge=True, mean=mean, scored=Proportion.of(1, 1))
        ],
        contradicted=Contradictions(Proportion.of((passed & objects).sum(), passed.sum())),
        wrong_when_certified=certified,
        order=order,
        **dict.fromkeys(("open_range", "judge", "withdrawn")),
        **{name: {} for name in ("scored_by", "stages", "goal_reached_at", "resolved_by_length")},
        **{name: [] for name in ("checks", "advisory")},
    )
    return RunSummary(
        release=str(number),
        suite="made-up",
        kind="logs",
        finished_at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number),
        complete=True,
        conversations=world.size,
        reconstructed=0,
        questions={"resolved": result},
        turns=None,
        first_failure_on="unresolved",
        provenance=Provenance("", {}, {}),
        **{name: {} for name in ("findings", "first_failing_turns", "usage")},
        **{name: [] for name in ("detectors", "errors", "warnings")},
    )


def alarms(worlds: list[World], series: int, *, labels: int = 0) -> list[list[set[str]]]:
    """For each series of releases, the rules that each one after the first broke."""
    random, found = np.random.default_rng(0), []
    for _ in range(series):
        certified, references, broken = Proportion.of(random.binomial(60, 0.038), 60), {}, []
        for number, world in enumerate(worlds):
            run = counted_run(number, world, certified, random, labels=labels)
            broken.append({each.rule for each in check_release([Candidate(run, references)]).failures})
            references = next_references(references, Earlier(run))
        found.append(broken[1:])
    return found


def false_alarms(size: int, series: int, *, labels: int = 0) -> dict[str, float]:
    """The share of 20 unchanged releases that each rule fails."""
    broken = [
        rules for each in alarms([replace(USUAL, size=size)] * 21, series, labels=labels) for rules in each
    ]
    return {rule: sum(rule in rules for rules in broken) / len(broken) for rule in ("regression", "witness")}


def slides_caught(series: int) -> float:
    """Five falls of 6 points from 90%, on runs of 200."""
    worlds = [replace(USUAL, size=200).fallen(0.06 * step - 0.1) for step in range(6)]
    return sum(any(each) for each in alarms(worlds, series)) / series


def main(trials: int) -> None:
    def row(name: str, found: dict[str, float]) -> None:
        shares = " | ".join(f"{found[key]:.1%}" for key in ("verified", "worse", "covered"))
        print(f"| {name} | {found['labels']:.0f} | {shares} |", flush=True)

    print("| Releases | Labels on each | Verified | Worse | Covered at every look |\n|---|--:|--:|--:|--:|")
    for name, after in (("unchanged", USUAL), ("a fall to 60%", USUAL.fallen(0.2))):
        row(name, outcomes(USUAL, after, trials))
        row(f"{name}, with no judge", outcomes(USUAL, after, trials, seen=without_the_judge))
    for name, world in WORLDS.items():
        row(f"a fall of the margin: {name}", outcomes(world, world.fallen(GOAL.margin), trials))
    print("\n| 20 unchanged releases | Failed by counts | By witnesses |\n|---|--:|--:|")
    for size, labels in ((200, 0), (5000, 0), (5000, 100)):
        found = false_alarms(size, trials // 2, labels=labels)
        print(f"| runs of {size:,}, {labels} labels | {found['regression']:.1%} | {found['witness']:.1%} |")
    print(f"\nFive falls of 6 points were caught in {slides_caught(trials):.1%} of series.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
