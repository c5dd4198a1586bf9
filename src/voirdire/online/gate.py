"""The gate, kept current: certificates expire and are replaced while the service runs."""

import time
from contextlib import suppress
from dataclasses import replace

from voirdire.calibrate.gate import Objection
from voirdire.errors import StoppedError, VoirdireError
from voirdire.evaluate.gated_suite import GatedSuite, load_gated_suite
from voirdire.evaluate.recorded_ids import with_known_transcripts
from voirdire.llm.client import ModelClient
from voirdire.online.rules import Rules
from voirdire.workspace import Workspace

_WATCHED = ("judges", "goldsets", "calibrate", "evaluate")
_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_BETWEEN_RELOADS = 60
_DAY = 86_400


class LiveGate:
    """Only the worker changes it. Any thread may read `rules` and `problem`."""

    def __init__(self, suite: str, workspace: Workspace) -> None:
        self._suite = suite
        self._workspace = workspace
        self._files = self._look()
        self._next_look = self._next_reload = 0.0
        self._canary: tuple[object, dict[tuple[str, str], Objection]] = (None, {})
        self.problem: str | None = None
        """Why the suite cannot be loaded now. Judges wait meanwhile, and the last checks go on."""
        self._use(self._load())

    def refresh(self) -> None:
        now = time.time()
        if now < min(self._next_look, self._next_reload):
            return
        self._next_look = now + _SECONDS_BETWEEN_LOOKS
        files, earlier = self._look(), self._files
        if files != earlier or now >= self._next_reload:
            self._files = files
            try:
                self._use(self._load())
                self.problem = None
            except VoirdireError as error:
                self.problem = str(error)
                self._next_reload = now + _SECONDS_BETWEEN_RELOADS

    async def pass_canary(self, models: ModelClient) -> None:
        """Ask once a day and for each new certificate, if the policy has a canary."""
        loaded = self._loaded
        if self._canary[0] == (occasion := _occasion(loaded)):
            return
        after = await loaded.after_canary(models)
        alarms = {
            (question, new.judge): new.objections[0]
            for question, gate in loaded.questions.items()
            for old, new in zip(gate.rulings, after.questions[question].rulings, strict=True)
            if old != new
        }
        for alarm in alarms.values():
            if alarm.code == "outage":
                raise StoppedError(alarm.text)
        self._canary = (occasion, alarms)
        self._use(self._loaded)

    def _load(self) -> GatedSuite:
        return with_known_transcripts(load_gated_suite(self._suite, self._workspace))

    def _use(self, gated: GatedSuite) -> None:
        self._loaded = gated
        occasion, alarms = self._canary
        gates = dict(gated.questions)
        for (question, judge), alarm in alarms.items() if occasion == _occasion(gated) else ():
            gates[question] = gates[question].barring(judge, alarm)
        self.rules = Rules(replace(gated, questions=gates))
        self._next_reload = time.time() + _SECONDS_BETWEEN_RELOADS
        for gate in gates.values():
            days = gate.policy.expires_after_days
            if days is not None and gate.admitted and (certificate := gate.admitted.ruling.certificate):
                self._next_reload = min(self._next_reload, certificate.issued_at.timestamp() + days * _DAY)

    def _look(self) -> set[tuple[str, int, int]]:
        found = set()
        for folder in _WATCHED:
            with suppress(OSError):  # a file that goes while it is looked at is itself a change
                for path in (self._workspace.root / folder).rglob("*"):
                    status = path.lstat()
                    found.add((str(path), status.st_mtime_ns, status.st_size))
        return found


def _occasion(gated: GatedSuite) -> object:
    admitted = [
        (
            gate.name,
            gate.policy.canary_items,
            ruling.judge,
            ruling.certificate and ruling.certificate.issued_at,
        )
        for gate in gated.questions.values()
        for ruling in gate.rulings
        if ruling.admitted
    ]
    return admitted, time.time() // _DAY
