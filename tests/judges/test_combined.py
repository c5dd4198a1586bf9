import pytest

from support.asking import judge_all
from support.builders import chat
from support.endpoint import Endpoint, failure, verdict
from support.studies import alternating, define, make_gold, record, refund_chat
from voirdire.errors import InputError
from voirdire.improve.training import train
from voirdire.judges.kinds import load_judge

OUTCOMES = {"p": "pass", "f": "fail", "a": "abstain", "e": "error"}


def verdict_of(workspace, name):
    return judge_all(workspace, [chat("Hello.", "Hi.")], name).verdict


@pytest.mark.parametrize(
    ("said", "by_all", "by_any", "by_majority"),
    [
        ("ppp", "p", "p", "p"),
        ("fpp", "f", "p", "p"),
        ("ffp", "f", "p", "f"),
        ("fff", "f", "f", "f"),
        ("pf", "f", "p", "a"),
        ("pap", "a", "p", "p"),
        ("faf", "f", "a", "f"),
        ("paa", "a", "p", "a"),
        ("epp", "e", "p", "p"),
        ("eff", "f", "e", "f"),
        ("pef", "f", "p", "e"),
        ("eaa", "e", "e", "a"),
    ],
)
def test_a_panel_follows_its_rule_and_never_counts_silence_as_a_vote(
    workspace, write, said, by_all, by_any, by_majority
):
    members = [f"m{place}" for place in range(len(said))]
    for member, letter in zip(members, said, strict=True):
        record(write, member, {"c1": OUTCOMES[letter]})
    for rule, expected in (("all", by_all), ("any", by_any), ("majority", by_majority)):
        define(write, "panel", kind="panel", rule=rule, members=members)
        assert verdict_of(workspace, "panel").outcome == OUTCOMES[expected], rule


def test_a_panel_stops_once_settled_and_names_every_model_that_it_asked(workspace, write):
    with Endpoint(lambda request: verdict("yes", "It looks done.")) as endpoint:
        for name in "abc":
            write(f"judges/{name}.yaml", endpoint.judge_yaml(model=f"stand-in-{name}"))
        define(write, "panel", kind="panel", members=list("abc"))
        found = verdict_of(workspace, "panel")
    assert (found.outcome, found.models, len(endpoint.requests)) == ("pass", ("stand-in-a", "stand-in-b"), 2)
    assert found.reason == "a: pass. It looks done. b: pass. It looks done."


@pytest.mark.parametrize(
    ("first", "settings", "expected"),
    [
        ("fail", {}, ("fail", "cheap")),
        ("abstain", {}, ("pass", "strong")),
        ("error", {}, ("error", "cheap")),
        (("fail", 0.9), {"min_confidence": 0.9}, ("fail", "cheap")),
        (("fail", 0.89), {"min_confidence": 0.9}, ("pass", "strong")),
        ("fail", {"min_confidence": 0.9}, ("pass", "strong")),
        ("fail", {"accept": "pass"}, ("pass", "strong")),
        ("pass", {"accept": "pass"}, ("pass", "cheap")),
    ],
)
def test_a_cascade_sends_on_what_a_stage_does_not_settle(workspace, write, first, settings, expected):
    record(write, "cheap", {"c1": first})
    record(write, "strong", {"c1": "pass"})
    define(write, "chain", kind="cascade", stages=[{"judge": "cheap", **settings}, "strong"])
    found = verdict_of(workspace, "chain")
    assert (found.outcome, found.stage) == expected


def test_a_cascade_abstains_when_its_last_stage_is_unsure(workspace, write):
    record(write, "only", {"c1": ("pass", 0.6)})
    define(write, "chain", kind="cascade", stages=[{"judge": "only", "min_confidence": 0.7}])
    found = verdict_of(workspace, "chain")
    assert (found.outcome, found.confidence) == ("abstain", None)


def test_a_cascade_names_the_model_that_sent_it_on(workspace, write):
    record(write, "strong", {"c1": "pass"})
    define(write, "chain", kind="cascade", stages=["cheap", "strong"])
    with Endpoint(lambda request: verdict("unsure")) as endpoint:
        write("judges/cheap.yaml", endpoint.judge_yaml())
        assert verdict_of(workspace, "chain").models == ("stand-in",)


def test_a_bad_key_in_a_member_stops_the_whole_run(workspace, write):
    define(write, "chain", kind="cascade", stages=["cheap"])
    with Endpoint(lambda request: failure(401)) as endpoint:
        write("judges/cheap.yaml", endpoint.judge_yaml())
        with pytest.raises(InputError):
            verdict_of(workspace, "chain")


def test_the_fingerprint_follows_members_order_and_settings(workspace, write):
    record(write, "a", {"c1": "pass"})
    record(write, "b", {"c1": "fail"})

    def parts(**definition):
        define(write, "both", **definition)
        return load_judge("both", workspace).parts

    variants = [
        parts(kind="cascade", stages=["a", "b"]),
        parts(kind="cascade", stages=["b", "a"]),
        parts(kind="cascade", stages=[{"judge": "a", "min_confidence": 0.5}, "b"]),
        parts(kind="cascade", stages=[{"judge": "a", "accept": "pass"}, "b"]),
        parts(kind="panel", members=["a", "b"], rule="any"),
        before := parts(kind="panel", members=["a", "b"], rule="all"),
    ]
    assert len(set(map(str, variants))) == len(variants)
    record(write, "b", {"c1": "pass"})
    after = parts(kind="panel", members=["a", "b"], rule="all")
    assert [name for name in after if after[name] != before[name]] == ["member 'b'"]


@pytest.mark.slow
def test_wrapping_hides_neither_a_fitting_nor_the_need_for_a_certificate(workspace, write):
    make_gold(alternating(20, 2), refund_chat)
    train("words", gold="support")
    define(write, "checks", kind="panel", rule="any", members=["refund-issued", "ticket-closed"])
    define(write, "chain", kind="cascade", stages=["checks", "words"])
    chain = load_judge("chain", workspace)
    assert (load_judge("checks", workspace).is_check, chain.is_check) == (True, False)
    assert chain.fittings == load_judge("words", workspace).fittings


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"kind": "panel", "members": ["a"]}, "at least 2"),
        ({"kind": "panel", "members": ["a", "a"]}, "named twice"),
        ({"kind": "panel", "members": ["a", "context-loss"]}, "one question"),
        ({"kind": "panel", "members": ["a", "nobody"]}, "no judge named 'nobody'"),
        ({"kind": "cascade", "stages": ["a", "bad"]}, "includes itself"),
        ({"kind": "cascade", "stages": [{"judge": "a", "min_confidense": 1}]}, "'min_confidence'"),
        ({"kind": "cascade", "stages": ["a"], "selected_on": "gone.json"}, "cannot be read"),
    ],
)
def test_a_bad_definition_says_what_is_wrong(workspace, write, definition, message):
    record(write, "a", {"c1": "pass"})
    define(write, "bad", **definition)
    with pytest.raises(InputError, match=message):
        load_judge("bad", workspace)
