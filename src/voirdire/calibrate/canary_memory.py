"""The canary's last alarm on each certificate, kept so that `voirdire status` knows of it without a call."""

from pathlib import Path

from msgspec import Struct

from voirdire.calibrate.certificate import Certificate
from voirdire.calibrate.gate import Objection
from voirdire.encoding import digest, encode
from voirdire.workspace import Workspace
from voirdire.workspace.files import decode_stored, read_text, write_atomically

FORMAT_VERSION = 1


class _Alarm(Struct):
    version: int
    objection: Objection


def remember(alarm: Objection | None, certificate: Certificate, workspace: Workspace) -> None:
    """An outage says nothing of the model, and leaves the record as it was."""
    if alarm is None:
        _path(certificate, workspace).unlink(missing_ok=True)
    elif alarm.code != "outage":
        workspace.state_folder()
        write_atomically(_path(certificate, workspace), encode(_Alarm(FORMAT_VERSION, alarm)))


def last_alarm(certificate: Certificate, workspace: Workspace) -> Objection | None:
    if not (path := _path(certificate, workspace)).is_file():
        return None
    return decode_stored(read_text(path), _Alarm, version=FORMAT_VERSION, file=path).objection


def _path(certificate: Certificate, workspace: Workspace) -> Path:
    """Certifying again from cached replies gives the same answers, so it does not clear the alarm."""
    answers = digest(
        [certificate.fingerprint, certificate.question, certificate.outcomes, certificate.values]
    )
    return workspace.root / ".voirdire" / "canary" / f"{answers}.json"
