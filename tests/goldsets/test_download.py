import functools
import hashlib
import io
import shutil
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from voirdire.errors import InputError
from voirdire.goldsets.download import members_digest
from voirdire.goldsets.loading import load_gold

COMMIT = "a" * 40
PATH = "some data/annotated_dialogues.csv"
RATINGS = b"ConvId,utterance0,utterance1,task-completion\nk,USER\tA film?,SYSTEM\tThis one.,3\n"
CARD = f"download:\n  loader: ab-redial\n  repository: team/data\n  commit: {COMMIT}\n"


@pytest.fixture
def mirror(write, tmp_path, monkeypatch):
    """A mirror with one file, a set `by-file` that names it, and a set `by-archive` that finds it packed."""
    write(f"mirror/team/data/raw/{COMMIT}/{PATH}", RATINGS)
    write(f"mirror/team/data/archive/{COMMIT}.tar.gz", packed(RATINGS))
    write("goldsets/by-file/card.yaml", f"{CARD}  files:\n    {PATH}: {hashlib.sha256(RATINGS).hexdigest()}")
    members = members_digest({PATH: RATINGS})
    write("goldsets/by-archive/card.yaml", f"{CARD}  archive: {{folder: some data, sha256: {members}}}")
    monkeypatch.setenv("VOIRDIRE_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("VOIRDIRE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "mirror"


@pytest.fixture
def served_mirror(mirror, monkeypatch):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=mirror)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("VOIRDIRE_MIRROR", f"http://me:secret@127.0.0.1:{server.server_port}/")
        yield mirror
        server.shutdown()


def packed(content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo(f"data-{COMMIT}/{PATH}")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def cached_files(mirror):
    return [path for path in (mirror.parent / "cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ["by-file", "by-archive"])
@pytest.mark.parametrize("place", ["mirror", "served_mirror"])
def test_a_set_is_downloaded_once(request, place, name):
    mirror = request.getfixturevalue(place)
    first = load_gold(name)
    shutil.rmtree(mirror)
    assert [label.answer for label in first.labels()] == ["pass"]
    assert load_gold(name) == first


@pytest.mark.parametrize("name", ["by-file", "by-archive"])
def test_a_wrong_checksum_is_refused_and_leaves_nothing(mirror, write, name):
    changed = RATINGS.replace(b",3", b",1")
    write(f"mirror/team/data/raw/{COMMIT}/{PATH}", changed)
    write(f"mirror/team/data/archive/{COMMIT}.tar.gz", packed(changed))
    with pytest.raises(InputError, match="checksum"):
        load_gold(name)
    assert cached_files(mirror) == []


def test_no_network_names_the_mirror_setting(mirror, monkeypatch):
    monkeypatch.setenv("VOIRDIRE_MIRROR", "http://127.0.0.1:9")
    with pytest.raises(InputError, match=r"(?s)cannot download.*VOIRDIRE_MIRROR"):
        load_gold("by-file")


def test_a_missing_file_is_reported_without_the_mirrors_password(served_mirror):
    shutil.rmtree(served_mirror / "team")
    with pytest.raises(InputError, match="HTTP 404") as refusal:
        load_gold("by-file")
    assert "secret" not in str(refusal.value)


def test_a_damaged_cache_is_made_again(mirror):
    first = load_gold("by-file")
    for path in cached_files(mirror):
        path.write_bytes(b'{"items": [')
    assert load_gold("by-file") == first


def test_a_newer_card_asks_for_an_upgrade(write):
    write("goldsets/future/card.yaml", "version: 99\nsomething_new: 1\n")
    with pytest.raises(InputError, match="Upgrade"):
        load_gold("future")
