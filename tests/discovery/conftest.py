import pytest

import voirdire
from support.builders import chat, tool


@pytest.fixture
def release(workspace, write):
    """Runs conversations whose metadata holds their outcome, and returns the run."""
    write("judges/outcome.yaml", "kind: check\npasses_when: {metadata: ok}")
    write("evaluate/own.yaml", "# Ours.\nresolution: {fallback: [outcome]}\n")

    def run(conversations, tag="1", suite="own"):
        return voirdire.run(conversations, suite=suite, release=tag)

    return run


@pytest.fixture
def payments():
    """Passes, and failures of two kinds that both end in the same apology."""

    def make(passes=120, declined=40, no_address=30, prefix=""):
        def paid(kind, number, result, reply, ok):
            lines = ("I want to pay for order 48213", "What is your email?", "kim@mail.example")
            return chat(*lines, tool("pay", result), reply, id=f"{prefix}{kind}-{number}", ok=ok)

        sorry = "Something went awry. "
        return [
            *(paid("pass", n, {"receipt": n}, "Here is your receipt.", True) for n in range(passes)),
            *(
                paid("declined", n, {"error": "card declined by issuer"}, sorry + "Ring the bank.", False)
                for n in range(declined)
            ),
            *(
                paid("address", n, {"error": "postcode unknown"}, sorry + "Where do you live?", False)
                for n in range(no_address)
            ),
        ]

    return make
