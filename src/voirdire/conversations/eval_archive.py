"""Inspect's `.eval` file: a ZIP archive with a JSON file for its header and one for each sample."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator

from voirdire.conversations.values import Json, as_object, parse_json
from voirdire.errors import InputError

_HEADERS = ("header.json", "_journal/start.json")
_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")


def eval_logs(content: bytes, *, largest_sample: int, most_bytes: int) -> Iterator[Json]:
    """For each sample, a log in Inspect's JSON form that holds only that sample."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        members = {member.filename: member for member in archive.infolist()}  # a retry is written again
        sizes = [member.file_size for member in members.values()]
        if sum(sizes) > most_bytes or max(sizes, default=0) > largest_sample:
            raise InputError("unpacks to more than the limit.", "Split the evaluation into smaller ones.")
        if (name := next((name for name in _HEADERS if name in members), None)) is None:
            raise InputError("is not an Inspect log: it has no header.json.")
        header = {"eval": as_object(parse_json(_unpacked(archive, members[name], content))).get("eval")}
        samples = [it for name, it in members.items() if name.startswith("samples/") and not it.is_dir()]
        for member in samples:
            yield header | {"samples": [parse_json(_unpacked(archive, member, content))]}
        if not samples:
            yield header
    except (
        zipfile.BadZipFile,
        OSError,
        EOFError,
        RuntimeError,
        ValueError,
        zlib.error,
        struct.error,
    ) as error:
        raise InputError(f"is a damaged Inspect log: {error}.", "Copy it again.") from error


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, content: bytes) -> bytes:
    if member.compress_type != _ZSTANDARD:
        return archive.read(member)
    import pyarrow as pa  # `zipfile` knows Zstandard only from Python 3.14

    start = member.header_offset + _LOCAL_HEADER.size
    start += sum(_LOCAL_HEADER.unpack_from(content, member.header_offset))
    packed = pa.BufferReader(content[start : start + member.compress_size])
    unpacked: bytes = pa.CompressedInputStream(packed, "zstd").read(member.file_size)
    if zlib.crc32(unpacked) != member.CRC:
        raise zipfile.BadZipFile(f"the checksum of {member.filename} is wrong")
    return unpacked
