"""Say what holds a set's labels up, and mend it: an absent rater, a careless one, or a new guideline.

No vote is deleted. What is set aside is chosen by who cast it or when, and never by what it says.
"""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from voirdire.calibrate.audits import audit_set_name
from voirdire.calibrate.labels import SKIPPED, skipped_labels
from voirdire.calibrate.policy import load_policy
from voirdire.calibrate.sequential.labelling import PoolLabelling
from voirdire.calibrate.sequential.queues import reading_files
from voirdire.errors import InputError, suggest
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.local import Assignment, LocalSet
from voirdire.goldsets.model import Decision, GoldLike, GoldSet, Vote, asked_with, dropped_raters, gold_name
from voirdire.goldsets.pool import Key, has_pool, read_pool, read_pool_card, write_pool_card
from voirdire.goldsets.vote_file import VoteFile
from voirdire.labelling.adjudicating import unsettled
from voirdire.labelling.people import as_known
from voirdire.labelling.sheets import sheet_paths, write_sheets
from voirdire.reports.wording import counted
from voirdire.viewable import Viewable
from voirdire.workspace import WorkspaceLike


class Holdup(Struct, frozen=True):
    """A reason why labels are missing or in doubt, and the way out."""

    code: Literal["guideline", "rater", "votes", "disputes"]
    question: str
    text: str
    command: str


class Mended(Viewable, Struct, frozen=True):
    name: str
    set_aside: int
    """Votes that stopped counting."""
    handed_on: int
    """Items that another rater is now to label."""
    sheets: list[Path]
    holdups: list[Holdup]


def mend_gold(
    name: GoldLike,
    *,
    hand_on: str | None = None,
    drop: str | None = None,
    to: str | None = None,
    again: bool = False,
    rater: str | None = None,
    guideline: Literal["same", "changed"] | None = None,
    question: str | None = None,
    out: str | PathLike[str] | None = None,
    workspace: WorkspaceLike = None,
) -> Mended:
    """Mend a gold set's labels in one way, or with no option only say what holds them up.

    Once votes are set aside, their items wait for new ones, and certifying on them is a new attempt.

    Args:
        name: The gold set.
        hand_on: A rater whose unlabelled items go to others.
        drop: A rater whose votes are set aside, in the set's audits too. Their items all go to others.
        to: Who takes those items. By default anyone.
        again: Set the votes aside, so that the items are labelled again blind.
        rater: With `again`, only this rater's votes.
        guideline: After an edit, `same` if its meaning is. With `changed`, older votes are set aside,
            in the set's audits too.
        question: For `again`, `guideline` and `out`. By default, all.
        out: Write what is waiting as spreadsheets, named after this `.xlsx` or `.csv`.
        workspace: Its folder. By default, the one that holds the current folder.

    Example:
        >>> waiting = voirdire.mend_gold("shop").holdups
    """
    name = gold_name(name)
    if sum(map(bool, (hand_on, drop, again, guideline))) > 1:
        raise InputError("a set is mended in one way at a time.", "Give the options one after the other.")
    if (to and not (hand_on or drop)) or (rater and not again) or (question and (hand_on or drop)):
        raise InputError(
            "--to goes with --hand-on or --drop, --rater with --again, and --question with neither."
        )
    if guideline not in (None, "same", "changed"):
        raise InputError(f"'{guideline}' says nothing of a guideline.", "Give same or changed.")
    local = LocalSet.named(name, workspace)
    gold = load_gold(name, workspace=local.workspace)
    question = question and asked_with(gold.question_named(question), gold.questions)
    with local.lock():
        before, queue = local.vote_file(), local.queue()
        people = _people(before, queue)
        who = (named := hand_on or drop or rater) and _known(named, people, name)
        to = to and as_known(to, people)
        if to and (to == who or to in gold.dropped):
            raise InputError(f"'{to}' cannot take these items.", "Name another rater, or leave --to out.")
        decided = _on_guideline(before, guideline, question) if guideline else []
        if drop or again:
            kind: Literal["drop", "again"] = "drop" if drop else "again"
            decided = [Decision(datetime.now(UTC), kind, before.round + 1, question, who)]
        after = VoteFile(before.path, [*before.decisions, *decided], before.guidelines, before.by_item)
        lost = [line.vote for line in before.counting() if not after.counts(line)]
        if again and not lost and who not in gold.dropped:
            raise InputError(f"'{name}' has no such votes to set aside.")
        queue, moved = _asking_again(queue, lost, after.votes(), gold), 0
        if who and (hand_on or drop):
            queue, moved = _handed_on(_marking_skipped(queue, who, gold, local), who, to, after.votes(), gold)
        asked = [question] if question else _questions_asked(gold)
        raters = sorted({name for entry in queue for name in entry.raters})
        paths = {
            each: sheet_paths(Path(out), raters, each if at else None, for_anyone=True) if out else {}
            for at, each in enumerate(asked)
        }
        if who and (hand_on or drop):
            _leave_pool(local, who, to)
        if decided or moved:
            local.write(queue=queue, decisions=after.decisions)
    gold = load_gold(name, workspace=local.workspace)
    sheets = [
        path
        for each in asked
        if out
        for path in write_sheets(paths[each], local, each, _needed(local, gold, each))
    ]
    audited = [
        *(_pass_on_guideline(local, name, decided[0].question or "", guideline) if guideline else ()),
        *(_pass_on_drop(local, gold, who) if who and not hand_on else ()),
    ]
    held_up = [it for each in asked for it in holdups(local, gold, each)]
    held_up += [it for each in audited for it in each.holdups]
    return Mended(name, len(lost) + sum(each.set_aside for each in audited), moved, sheets, held_up)


def audits_of(local: LocalSet, question: str) -> LocalSet | None:
    card = local.workspace.definitions("gold set").get(audit_set_name(local.card_file.parent.name, question))
    return found if card and (found := LocalSet(card, local.workspace)).is_audit else None


def _pass_on_guideline(
    local: LocalSet, name: str, question: str, meaning: Literal["same", "changed"]
) -> Iterator[Mended]:
    """An audit checks a judge against the gold set's guideline, so its raters must have the same one."""
    if not (card := local.card()) or not (audits := audits_of(local, question)):
        return
    with audits.lock():
        audits.write(votes=audits.vote_file(), edited={question: card.questions[question]})
    if audits.vote_file().under_old_guideline():
        yield mend_gold(audit_set_name(name, question), guideline=meaning, workspace=local.workspace)


def _pass_on_drop(local: LocalSet, gold: GoldSet, rater: str) -> Iterator[Mended]:
    """Votes that may not certify a judge may not verify a release either. A rater returns to both at once."""
    for question in gold.questions:
        if not (audits := audits_of(local, question)):
            continue
        name, votes = audit_set_name(gold.name, question), audits.vote_file()
        people = _people(votes, audits.queue())
        known = as_known(rater, people)
        is_dropped_there = known in dropped_raters(votes.decisions)
        if rater in gold.dropped and known in people and not is_dropped_there:
            yield mend_gold(name, drop=known, workspace=local.workspace)
        elif is_dropped_there and rater not in gold.dropped:
            yield mend_gold(name, again=True, rater=known, workspace=local.workspace)


def holdups(local: LocalSet, gold: GoldSet, question: str) -> Iterator[Holdup]:
    mend = f"voirdire gold mend {shlex.quote(gold.name)}"
    about = f" --question {shlex.quote(question)}" if len(_questions_asked(gold)) > 1 else ""
    if earlier := gold.under_old_guideline.get(question):
        text = (
            f"The guideline of '{question}' was edited after {counted(earlier, 'vote')}. If its meaning is "
            "the same, say so. If it is not, give --guideline changed, and those items are labelled again."
        )
        yield Holdup("guideline", question, text, f"{mend} --guideline same{about}")
    voters, owed, open_to_all = _voters(gold.votes), Counter[str](), 0
    needed = _needed(local, gold, question)
    for entry in (it for it in local.queue() if it.question in (None, question)):
        if gold.items[entry.item].is_forgotten or (
            needed is not None and (entry.item, entry.turn) not in needed
        ):
            continue
        voted = voters[entry.item, question, entry.turn]
        missing = [rater for rater in entry.raters if rater not in voted]
        owed.update(missing)
        open_to_all += len(voted) + len(missing) < entry.votes_wanted
    for rater, count in owed.most_common():
        items = counted(count, "item")
        text = f"{rater} has {items} to label on '{question}'. If {rater} is away, hand them on."
        yield Holdup("rater", question, text, f"{mend} --hand-on {shlex.quote(rater)}")
    if open_to_all:
        text = f"'{question}' needs a vote on {counted(open_to_all, 'item')}, from anyone new to them."
        yield Holdup("votes", question, text, f"voirdire gold label {shlex.quote(gold.name)}")
    if disputes := len(unsettled(gold, question)):
        text = (
            f"Raters differ or are unsure on {counted(disputes, 'label')} of '{question}'. Settle them all."
        )
        yield Holdup("disputes", question, text, f"voirdire gold adjudicate {shlex.quote(gold.name)}{about}")


def _needed(local: LocalSet, gold: GoldSet, question: str) -> set[Key] | None:
    """Of a pool, what its undecided judges can still use. None where all that was drawn is wanted."""
    if not gold.pooled or not reading_files(local, question):
        return None
    labelling = PoolLabelling(local, gold, question, read_pool(local), load_policy(local.workspace))
    return {(entry.item, entry.turn) for entry in labelling.wanted(gold)}


def _questions_asked(gold: GoldSet) -> list[str]:
    return list(dict.fromkeys(asked_with(question, gold.questions) for question in gold.questions))


def _people(file: VoteFile, queue: Sequence[Assignment]) -> list[str]:
    voters = {line.rater for lines in file.by_item.values() for line in lines if line.rater}
    return sorted(voters.union(*(entry.raters for entry in queue)))


def _known(typed: str, people: Sequence[str], gold: str) -> str:
    if (name := as_known(typed, people)) not in people:
        raise InputError(f"the gold set '{gold}' has no rater '{typed}'.", suggest(typed, people))
    return name


def _voters(votes: Sequence[Vote]) -> defaultdict[tuple[str, str, int | None], list[str | None]]:
    """By item, question and turn. Under the turn None are also those who voted on the item's first turn."""
    voters = defaultdict[tuple[str, str, int | None], list[str | None]](list)
    for vote in sorted((it for it in votes if not it.adjudication), key=lambda it: -(it.turn or 0)):
        (voted := voters[vote.item, vote.question, vote.turn]).append(vote.rater)
        voters[vote.item, vote.question, None] = voted
    return voters


def _on_guideline(file: VoteFile, meaning: str, question: str | None) -> list[Decision]:
    earlier = defaultdict(set)
    for line in file.under_old_guideline():
        earlier[asked_with(line.question, file.guidelines)].add(line.guideline or "")
    edited = [name for name in earlier if question in (None, name)]
    if not edited:
        raise InputError(
            "no vote is older than its guideline.", "Edit the guideline in the set's card.yaml first."
        )
    if len(edited) > 1:
        cause = f"the guidelines of {' and '.join(map(repr, edited))} were edited."
        raise InputError(cause, "Answer for one at a time, with --question.")
    [name] = edited
    now, number = datetime.now(UTC), file.round + 1
    if meaning == "changed":
        return [Decision(now, "new meaning", number, name, guideline=file.guidelines.get(name, ""))]
    same = tuple(sorted(earlier[name]))
    return [
        Decision(now, "same meaning", number, name, guideline=file.guidelines.get(name, ""), same_as=same)
    ]


def _asking_again(
    queue: Sequence[Assignment], lost: Sequence[Vote], left: Sequence[Vote], gold: GoldSet
) -> list[Assignment]:
    """With imported labels that lost all their votes. Leaving those out would not be a random choice."""
    known = {(it.item, it.question, it.turn) for it in queue} | {(v.item, v.question, v.turn) for v in left}
    blank = (
        Assignment(vote.item, "imported labels", question=vote.question, turn=vote.turn)
        for vote in lost
        if vote.question == asked_with(vote.question, gold.questions)
        and not known & {(vote.item, vote.question, vote.turn), (vote.item, None, None)}
    )
    return [*queue, *dict.fromkeys(blank)]


def _marking_skipped(
    queue: Sequence[Assignment], rater: str, gold: GoldSet, local: LocalSet
) -> list[Assignment]:
    """Once handed on, they would look as if nobody had come to them yet. In a pool they wait anyway."""
    asked = () if gold.pooled else _questions_asked(gold)
    skipped = {label.item.id for question in asked for label in skipped_labels(gold, question, local)}
    return [
        replace(it, drawn_from=SKIPPED) if rater in it.raters and it.item in skipped else it for it in queue
    ]


def _handed_on(
    queue: Sequence[Assignment], rater: str, to: str | None, votes: Sequence[Vote], gold: GoldSet
) -> tuple[list[Assignment], int]:
    """If `to` was to be the item's other rater, their vote is enough."""
    voters, asked, changed = _voters(votes), _questions_asked(gold), {}
    for entry in (it for it in queue if rater in it.raters):
        questions = [entry.question] if entry.question else asked
        if any(rater not in voters[entry.item, question, entry.turn] for question in questions):
            team = tuple(dict.fromkeys(filter(None, (to if it == rater else it for it in entry.raters))))
            changed[entry] = replace(
                entry, raters=team, votes_wanted=entry.votes_wanted - (to in entry.raters)
            )
    return [changed.get(entry, entry) for entry in queue], len({entry.item for entry in changed})


def _leave_pool(local: LocalSet, rater: str, to: str | None) -> None:
    """Later items are not shared out to this rater either."""
    if has_pool(local) and rater in (card := read_pool_card(local)).raters:
        team = tuple(dict.fromkeys(filter(None, (to if it == rater else it for it in card.raters))))
        is_alone = bool(to) and len(team) == 1
        write_pool_card(local, replace(card, raters=team, overlap=0 if is_alone else card.overlap))
