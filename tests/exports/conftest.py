import pytest

from voirdire.exports import exporting


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(exporting, "SECONDS_BEFORE_RETRIES", (0, 0))
