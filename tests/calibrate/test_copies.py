from support.worlds import MARKER_JUDGE, Case, store
from voirdire import Conversation, Message, ToolCall, certify


def test_copies_with_other_call_ids_case_and_spacing_are_no_more_evidence(write):
    def copy(n, k):
        request = f"Refund{' ' * (k + 1)}order {n}."
        messages = (
            Message("user", request.upper() if k % 2 else request),
            Message("assistant", tool_calls=(ToolCall("look", {"order": n}, f"call_{k}"),)),
            Message("tool", "found", call_id=f"call_{k}"),
            Message("assistant", "SORTED" if n < 6 else "STUCK"),
        )
        return Case(Conversation(f"{n}-{k}", messages), n < 6)

    write("judges/marker.yaml", MARKER_JUDGE)
    store("mine", [copy(n, k) for n in range(10) for k in range(12)])
    assert certify("marker", gold="mine")[0].decision == "inconclusive"
