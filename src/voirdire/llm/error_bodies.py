"""Read an error's body, in the shapes that providers and gateways give it."""

import re
from typing import Any, NamedTuple

import msgspec

_LONGEST_PAGE = 2000
_DURATION = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?s")


class ServerError(NamedTuple):
    message: str
    codes: str
    """Every type and code that it names."""
    param: object
    wait: float | None
    is_daily_quota: bool
    is_from_an_api: bool


def read_error(body: bytes) -> ServerError:
    outer = _error_object(body)
    # OpenRouter keeps the provider's own error here, under a message that says little.
    raw = _mapping(outer.get("metadata")).get("raw")
    errors = [outer, _error_object(raw)] if raw else [outer]
    details = [detail for error in errors for detail in _mappings(error.get("details"))]
    message = ": ".join(str(error["message"]) for error in errors if error.get("message"))
    codes = [part.get(name) for part in (*errors, *details) for name in ("type", "code", "error_code")]
    # Gemini's details are Google's RetryInfo and QuotaFailure.
    delays = (str(detail.get("retryDelay")) for detail in details)
    quotas = (
        str(quota.get("quotaId")) for detail in details for quota in _mappings(detail.get("violations"))
    )
    return ServerError(
        " ".join(message.split()) or "no explanation",
        " ".join(str(code) for code in codes if code),
        errors[-1].get("param"),
        next((float(delay[:-1]) for delay in delays if _DURATION.fullmatch(delay)), None),
        any("PerDay" in quota for quota in quotas),
        is_from_an_api=any(codes),
    )


def _error_object(found: Any) -> dict[str, Any]:
    if isinstance(found, bytes | str):
        try:
            found = msgspec.json.decode(found)
        except (ValueError, RecursionError):
            found = found[:_LONGEST_PAGE]
    if isinstance(found, bytes):
        found = found.decode(errors="replace")
    if isinstance(found, list) and found:  # Gemini
        found = found[0]
    if isinstance(found, dict):
        found = found.get("error") or found.get("detail") or found
    return found if isinstance(found, dict) else {"message": found}


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _mappings(value: object) -> list[dict[str, Any]]:
    return [_mapping(each) for each in (value if isinstance(value, list) else [value])]
