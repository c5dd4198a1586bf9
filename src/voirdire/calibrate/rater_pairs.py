"""How far each two raters agree with one another."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import combinations

from msgspec import Struct

from voirdire.goldsets.model import Label, Vote
from voirdire.scales.base import UNSURE, Scale
from voirdire.stats.estimate import Estimate
from voirdire.stats.kappa import weighted_kappa
from voirdire.verdicts import Value


class PairAgreement(Struct, frozen=True):
    raters: tuple[str, str]
    items: int
    """Those on which both gave a definite answer."""
    agreement: float
    cohen_kappa: Estimate
    """On the answers, whichever failing turns were named. For ratings it has quadratic weights."""


def answer_of(vote: Vote) -> tuple[Value, int]:
    """Raters who name different failing turns disagree."""
    return UNSURE if vote.given is None else vote.given, vote.at_turn or 0


def pair_agreements(labels: Iterable[Label], scale: Scale) -> list[PairAgreement]:
    place = {value: index for index, value in enumerate(scale.values)}
    answers: dict[tuple[str, str], dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    agreed: Counter[tuple[str, str]] = Counter()
    for label in labels:
        named = [(v.rater, answer_of(v)) for v in label.votes if v.rater and v.answer != "unsure"]
        for (one, first), (other, second) in combinations(sorted(named), 2):
            answers[one, other][label.item.group].append((place[first[0]], place[second[0]]))
            agreed[one, other] += first == second

    @cache  # A crowd has thousands of pairs, most with the same few small tables.
    def kappa(groups: tuple[tuple[tuple[int, int], ...], ...]) -> Estimate:
        first, second, group = zip(
            *((*both, n) for n, each in enumerate(groups) for both in each), strict=True
        )
        return weighted_kappa(first, second, group, size=len(place), ordered=scale.ordered)

    pairs = []
    for raters in sorted(answers):
        groups = tuple(sorted(tuple(sorted(each)) for each in answers[raters].values()))
        items = sum(map(len, groups))
        pairs.append(PairAgreement(raters, items, agreed[raters] / items, kappa(groups)))
    return pairs
