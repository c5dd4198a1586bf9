"""A stock Firefox, which Playwright cannot drive, through the WebDriver commands of its Marionette port."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import count, takewhile

import pytest

PATIENCE = 120
ENTER, ESCAPE = "\ue007", "\ue00c"

# No name resolves and the proxy is a closed port, so not even the browser's own services leave the machine.
_SETTINGS = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 9 for scheme in ("http", "ssl")},
}


def _eventually(find, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return found


class Firefox:
    def __init__(self, stream):
        self._stream, self._numbers = stream, count()
        self._receive()
        self._command("NewSession")

    def goto(self, address):
        self._command("Navigate", url=address)

    def text(self, selector, containing=""):
        """Of the first such element, once it is shown and has those words."""
        script = (
            "const it = document.querySelector(arguments[0]); return it?.checkVisibility() && it.innerText"
        )

        def find():
            text = self._command("ExecuteScript", script=script, args=[selector])["value"]
            return text if text and containing in text else None

        return _eventually(find, f"{selector} {containing}")

    def type(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._command("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def click(self, selector):
        [element] = self._command("FindElement", using="css selector", value=selector)["value"].values()
        self._command("ElementClick", id=element)

    def _command(self, name, **parameters):
        message = json.dumps([0, next(self._numbers), f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b"".join(takewhile(bytes.isdigit, iter(lambda: self._stream.read(1), b"")))
        return json.loads(self._stream.read(int(length)))


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr or firefox on PATH")
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(value)});\n" for key, value in _SETTINGS.items())
    (profile / "user.js").write_text("".join(lines))
    announced = profile / "MarionetteActivePort"
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = _eventually(lambda: announced.exists() and announced.read_text(), "Firefox to start")
            with (
                socket.create_connection(("127.0.0.1", int(port)), PATIENCE) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()
