"""Other tools' verdicts, as they were first stored beside a gold set."""

import shutil
from pathlib import Path

from voirdire import Verdict
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Recording


def test_they_open_whole(workspace):
    shutil.copytree(Path(__file__).parent / "v2" / "goldsets", workspace.root / "goldsets")
    verdicts = {"t0": [Verdict("pass", reason="It is sorted.")], "t1": [Verdict("fail")]}
    assert LocalSet.named("recorded", workspace).recordings() == [Recording("theirs", "resolved", verdicts)]
