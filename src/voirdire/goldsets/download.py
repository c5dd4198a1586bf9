"""Fetch a public gold set's files from its publisher or a mirror, and verify them."""

import hashlib
import os
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import httpx2

from voirdire.errors import InputError
from voirdire.goldsets.card import Archive, Download
from voirdire.network import certificate_remedy, proxy_remedy
from voirdire.progress import progress_bar
from voirdire.workspace.files import write_atomically

PUBLISHER = "https://github.com"

_SECONDS_TO_WAIT = 30
_MAX_UNPACKED_BYTES = 1_000_000_000
_MIRROR_REMEDY = (
    "Check the network, or set VOIRDIRE_MIRROR to a folder or URL that holds the files as github.com does."
)


def fetch(download: Download, cache: Path) -> dict[str, bytes]:
    """The content of each file, by its path in the repository."""
    if download.archive:
        return _fetch_archive(download, download.archive, cache)
    files = {}
    with progress_bar(f"Downloading {download.repository}", total=len(download.files)) as advance:
        for path, sha256 in download.files.items():
            address = _address(f"{download.repository}/raw/{download.commit}/{path}")
            files[path] = _retrieve(address, cache / sha256, sha256).read_bytes()
            advance()
    return files


def members_digest(files: Mapping[str, bytes]) -> str:
    listing = "".join(f"{hashlib.sha256(files[path]).hexdigest()}  {path}\n" for path in sorted(files))
    return hashlib.sha256(listing.encode()).hexdigest()


def _fetch_archive(download: Download, archive: Archive, cache: Path) -> dict[str, bytes]:
    address = _address(f"{download.repository}/archive/{download.commit}.tar.gz")
    with progress_bar(f"Downloading {download.repository}", total=1):
        path = _retrieve(address, cache / archive.sha256, None)
    try:
        files = _members(path, archive.folder)
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        files = {}
    if members_digest(files) != archive.sha256:
        path.unlink(missing_ok=True)
        raise _wrong_checksum(address)
    return files


def _members(path: Path, folder: str) -> dict[str, bytes]:
    files = {}
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            if member.offset_data + member.size > _MAX_UNPACKED_BYTES:
                break
            name = member.name.partition("/")[2]
            if member.isfile() and name.startswith(f"{folder}/") and (file := archive.extractfile(member)):
                files[name] = file.read()
    return files


def _address(path: str) -> str:
    base = os.environ.get("VOIRDIRE_MIRROR") or PUBLISHER
    if "://" not in base:
        base = Path(base).expanduser().resolve().as_uri()
    return f"{base.rstrip('/')}/{quote(path)}"


def _retrieve(address: str, target: Path, sha256: str | None) -> Path:
    """A download is moved into place only once it is whole and has the checksum."""
    if not target.is_file() or (sha256 and hashlib.sha256(target.read_bytes()).hexdigest() != sha256):
        write_atomically(target, _verified(address, sha256))
    return target


def _verified(address: str, sha256: str | None) -> Iterator[bytes]:
    hashed = hashlib.sha256()
    try:
        for chunk in _chunks(address):
            hashed.update(chunk)
            yield chunk
    except (OSError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        why = getattr(error, "strerror", None) or type(error).__name__
        if isinstance(error, httpx2.HTTPStatusError):
            why = f"HTTP {error.response.status_code}"
        remedies = filter(None, [certificate_remedy(error) or proxy_remedy(address), _MIRROR_REMEDY])
        raise InputError(f"cannot download {_shown(address)}: {why}.", " ".join(remedies)) from error
    if sha256 and hashed.hexdigest() != sha256:
        raise _wrong_checksum(address)


def _chunks(address: str) -> Iterator[bytes]:
    if address.startswith("file:"):
        yield Path(url2pathname(urlsplit(address).path)).read_bytes()
        return
    with httpx2.stream("GET", address, follow_redirects=True, timeout=_SECONDS_TO_WAIT) as response:
        yield from response.raise_for_status().iter_bytes()


def _shown(address: str) -> str:
    """Without a mirror's password."""
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _wrong_checksum(address: str) -> InputError:
    cause = f"{_shown(address)} does not have the checksum on the gold set's card, and was not kept."
    return InputError(cause, "Run it again. If VOIRDIRE_MIRROR is set, check the copy there.")
