import shutil
from pathlib import Path

import pytest

from voirdire.errors import InputError
from voirdire.goldsets.history import Changes, history_of
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold


def test_a_raters_history_opens_and_a_later_one_is_refused(workspace):
    store_gold("own", [Item("a", "a")], [Vote("a", "pass", "ann")])
    local = LocalSet.named("own", workspace)
    folder = shutil.copytree(Path(__file__).parent / "v2" / "history", local.card_file.with_name("history"))
    assert [event.replaced for event in history_of(local, "ann")] == [
        (),
        (Vote("a", "fail", "ann", note="No refund."),),
    ]
    versions = Changes(local, "resolved").versions(*load_gold("own").labels())
    assert [label.deciding for label in versions] == [("pass",), ("fail",)]
    with (folder / "ann.jsonl").open("a") as file:
        file.write('{"version":2}\n')
    with pytest.raises(InputError, match="line 3: has format version 2"):
        history_of(local, "ann")
