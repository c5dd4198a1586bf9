import json
import os
import subprocess
import sys

import pytest

TEXT = "Thanks 👍 Łukasz"


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_that_is_not_utf8_loses_only_the_emoji_and_json_loses_nothing(write, encoding):
    messages = [{"role": "user", "content": TEXT}, {"role": "assistant", "content": "Gladly."}]
    write("a.jsonl", json.dumps({"id": "a", "messages": messages}))

    def printed(*arguments):
        command = [sys.executable, "-m", "voirdire", *arguments]
        return subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": encoding})

    assert b"Thanks ? ?ukasz" in printed("read", "a.jsonl")
    assert TEXT in printed("init", TEXT, "--json").decode()
