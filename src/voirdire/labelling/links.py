"""The tokens in the page's links. They outlive a restart, and only their hashes are stored."""

import secrets
from typing import Literal, get_args

from msgspec import Struct

from voirdire.encoding import digest, encode
from voirdire.goldsets.local import LocalSet
from voirdire.workspace.files import decode_stored, write_atomically

FORMAT_VERSION = 1

Role = Literal["rater", "adjudicator"]


class _Issued(Struct):
    version: int
    roles: dict[str, Role]
    """By the hash of each token."""


class Tokens:
    """A new token for each role. Those of earlier starts work too, unless they are revoked."""

    def __init__(self, local: LocalSet, *, revoke: bool = False) -> None:
        path = local.workspace.state_folder() / f"gold-{digest(local.card_file.parent.name)}.links"
        self.new: dict[Role, str] = {role: secrets.token_urlsafe(18) for role in get_args(Role)}
        self._roles = {digest(token): role for role, token in self.new.items()}
        with local.lock():
            if path.exists() and not revoke:
                earlier = decode_stored(path.read_bytes(), _Issued, version=FORMAT_VERSION, file=path)
                self._roles |= earlier.roles
            write_atomically(path, encode(_Issued(FORMAT_VERSION, self._roles)))

    def role_of(self, token: str) -> Role | None:
        return self._roles.get(digest(token))
