"""How often the shift check fires on seeded draws from STAR, and what a shift that it misses costs.

    python benchmarks/accuracy/shift.py [DRAWS]

Each draw takes 250 booking dialogues as the gold set, and makes runs of the other bookings and of STAR's
other tasks. The check's settings were chosen on the draws 0 to 14, and these start at 1,000. Both come from
the same dialogues. The scorer is a word-count classifier that is trained on 150 more bookings.
"""

import random
import sys
from collections import defaultdict
from statistics import fmean

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from voirdire import load_gold
from voirdire.calibrate.requests import RequestProfile, RequestSample
from voirdire.calibrate.shift import check_shift
from voirdire.goldsets.public.star import BOOKING_TASKS
from voirdire.stats.bounds import Proportion
from voirdire.stats.correction import rogan_gladen

GOLD, RUN, TRAINING = 250, 250, 150


def runs(bookings, others, chance):
    yield "bookings", bookings[:RUN]
    yield "bookings, a run of 60", bookings[:60]
    yield "resolved bookings", [each for each in bookings if each.answer == "pass"]
    yield "unresolved bookings", [each for each in bookings if each.answer == "fail"]
    for share in (0.1, 0.2, 0.3, 0.5, 1):
        new = round(RUN * share)
        yield f"{share:.0%} other tasks", bookings[: RUN - new] + chance.sample(others, new)
    yield "50% other tasks, a run of 60", bookings[:30] + chance.sample(others, 30)


def requests(labels):
    return RequestSample.of(label.item.conversation for label in labels)


def passed_by_a_scorer(training, labels):
    def texts(some):
        return [" ".join(message.text for message in each.item.conversation.messages) for each in some]

    scorer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=30))
    scorer.fit(texts(training), [each.answer == "pass" for each in training])
    return dict(zip((each.item.id for each in labels), scorer.predict(texts(labels)), strict=True))


def corrected(gold, run, passed):
    def share(labels, verdict):
        return Proportion.of(sum(passed[each.item.id] == verdict for each in labels), len(labels))

    return rogan_gladen(
        share(run, True),
        sensitivity=share([each for each in gold if each.answer == "pass"], True),
        specificity=share([each for each in gold if each.answer == "fail"], False),
    )


def main(draws):
    labels = load_gold("star").labels()
    bookings = [each for each in labels if each.item.conversation.metadata["task"] in BOOKING_TASKS]
    others = [each for each in labels if each.item.conversation.metadata["task"] not in BOOKING_TASKS]
    random.Random(0).shuffle(bookings)
    passed, bookings = passed_by_a_scorer(bookings[:TRAINING], labels), bookings[TRAINING:]
    fired, unlike, errors, covered = (defaultdict(list) for _ in range(4))
    for seed in range(1000, 1000 + draws):
        chance = random.Random(seed)
        drawn = chance.sample(bookings, len(bookings))
        gold = drawn[:GOLD]
        for name, run in runs(drawn[GOLD:], others, chance):
            samples = requests(gold), requests(run)
            fired[name].append(check_shift(*samples, gold="bookings").state == "shifted")
            unlike[name].append(not RequestProfile.is_like(*map(RequestProfile.of, samples)))
            if not fired[name][-1]:
                truth, rate = fmean(each.answer == "pass" for each in run), corrected(gold, run, passed)
                errors[name].append(100 * (rate.value - truth))
                covered[name].append(rate.low <= truth <= rate.high)
    print("| The run | Shift found | Profiles unlike | If not found: error in points | Interval covers |")
    print("|---|---|---|---|---|")
    for name in fired:
        missed = f"{fmean(errors[name]):+.1f} | {fmean(covered[name]):.0%}" if errors[name] else " | "
        print(f"| {name} | {fmean(fired[name]):.1%} | {fmean(unlike[name]):.1%} | {missed} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
