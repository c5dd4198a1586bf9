"""Images, files and recordings. Their content is never read, and each leaves its kind and name."""

import re
from typing import Any

from voirdire.conversations.values import Json, as_list, as_object, as_text, first, unwrap
from voirdire.tables.words import label_word

_MEDIA = re.compile(r"image|photo|picture|screenshot|sticker|audio|voice|video", re.IGNORECASE)
_FILE = re.compile(r"file|document|attachment|blob|binary|media|resource|upload|inline_?data|^ur[il]$", re.I)
_KINDS = {"photo": "image", "picture": "image", "screenshot": "image", "sticker": "image", "voice": "audio"}
_MIME_KEYS = ("mime_type", "mimeType", "media_type", "mediaType", "contentType", "content_type", "modality")
_NAME_KEYS = ("filename", "file_name", "fileName", "name", "title", "display_name", "displayName")
_LONGEST_NAME = 100

ATTACHMENT_KEYS = (
    *("attachments", "experimental_attachments", "attachment", "attachment_url", "files", "images", "image"),
    *("image_url", "image_urls", "videos", "media", "media_url"),
)


def attachment_in(block: Json) -> str:
    """What a part holds, as `image` or `file label.pdf`. Empty if it is no attachment."""
    declared = as_text(first(block, "type", "part_kind", "block_type", "kind", "content_type"))
    words = [declared] if declared else [key for key, value in block.items() if value]
    word = next((word for word in words if _MEDIA.search(word) or _FILE.search(word)), "")
    return word and _described(block, word)


def attachments_beside(entry: Json) -> list[str]:
    """Those that a message lists apart from its content."""
    return [
        _described(item if type(item) is dict else {"name": _file_name(item)}, key)
        for key in ATTACHMENT_KEYS
        if (listed := unwrap(entry.get(key))) and not _says_none(listed)
        for item in as_list(listed) or [listed]
    ]


def _says_none(value: Any) -> bool:
    return type(value) is str and len(value) < 10 and label_word(value) in ("fail", "blank")


def _described(block: Json, word: str) -> str:
    if type(described := block.get("described")) is str:  # as plain JSONL writes it
        return described
    fields = {k: v for inner in block.values() for k, v in as_object(inner).items()} | block
    media = _MEDIA.search(f"{word} {as_text(first(fields, *_MIME_KEYS, 'type'))}")
    kind = _KINDS.get(media[0].lower(), media[0].lower()) if media else "file"
    return f"{kind} {' '.join(as_text(first(fields, *_NAME_KEYS)).split())[:_LONGEST_NAME]}".strip()


def _file_name(address: Any) -> str:
    """The end of a path or a link, without a query that may hold a key. Encoded content has no name."""
    name = as_text(address)[:2000].partition("?")[0].rpartition("/")[2]
    return name if "." in name else ""
