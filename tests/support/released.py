"""A release with a run that has each kind of verdict."""

import voirdire
from support.worlds import MARKER_JUDGE, TICKET_CHECK, case, cases, store, suite

KIND_CHECK = "kind: check\nquestion: kind\npasses_when: {not: {assistant_says: STUCK}}"
IDS = ("sorted", "=stuck", "murky", "it's unknown")


def run_release(write, first="SORTED", ids=IDS):
    """On resolution the judge scores two, a check one, and nobody the last. A check answers `kind`."""
    write("judges/marker.yaml", MARKER_JUDGE)
    write("judges/ticket.yaml", TICKET_CHECK)
    write("judges/kind.yaml", KIND_CHECK)
    write("evaluate/s.yaml", suite(more="questions: {kind: {fallback: [kind]}}\ndiagnose: [context-loss]"))
    if first == "SORTED":
        store("mine", cases(120, sensitivity=1, false_positives=0))
        voirdire.certify("marker", gold="mine")
    said = [(first, {}), ("STUCK", {}), ("MURKY", {"closed": True}), ("MURKY", {})]
    logged = [case(id, True, marker, **more) for id, (marker, more) in zip(ids, said, strict=True)]
    return voirdire.run([each.conversation for each in logged], suite="s", release="1.4")
