"""A tool call, and whether its result is a failure, however a provider writes them."""

import re
from typing import Any

from voirdire.conversations.model import ToolCall
from voirdire.conversations.values import Json, as_object, as_text, first, json_in, unwrap

ID_KEYS = ("tool_call_id", "call_id", "tool_use_id", "toolUseId", "toolCallId", "id")
NAME_KEYS = ("name", "toolName", "tool_name")
_ARGUMENT_KEYS = (
    *("arguments", "args", "input", "parameters", "action"),
    *("tool_args", "tool_input", "input_parameters", "params"),
)
_SPEAKS_OF_ARGUMENTS = re.compile("(?:^|_)(?:arg|param)|Arg|Param")
_ERROR_KEYS = ("is_error", "isError", "error", "errorText", "tool_call_error", "exception")
_STATUS_KEYS = ("status", "state", "outcome", "type", "part_kind")
_FAILURES = (
    *("error", "errored", "fail", "failed", "failure", "denied", "rejected", "cancelled", "canceled"),
    *("timeout", "timed_out", "incomplete", "aborted", "exceeded", "retry-prompt"),
)


def read_call(call: Json) -> ToolCall:
    call = as_object(call.get("tool_call")) or call
    inner = as_object(first(call, "function", "custom", "server_tool_call")) or call
    keys = [key for key in _ARGUMENT_KEYS if key in inner] or list(filter(_SPEAKS_OF_ARGUMENTS.search, inner))
    arguments = json_in(inner[keys[0]] if keys else None)
    if type(arguments) is str and type(encoded_twice := json_in(arguments)) is dict:
        arguments = encoded_twice
    name = first(inner, *NAME_KEYS) or first(call, *NAME_KEYS)
    name = name or next((call[key] for key in ("function", "tool", "type") if type(call.get(key)) is str), "")
    return ToolCall(as_text(name), arguments, as_text(first(call, *ID_KEYS)) or None)


def is_failure(status: Any) -> bool:
    """Whether a word such as `failed`, `output-error` or `error-text` says that a tool did not succeed."""
    return type(status) is str and (status.lower().endswith(_FAILURES) or status.startswith("error-"))


def marks_failure(envelope: Json) -> bool:
    """Whether what a framework put around a result says that it failed. The result itself is the tool's."""
    return (
        any(envelope.get(key) not in (None, False, "", {}, [], "false") for key in _ERROR_KEYS)
        or any(is_failure(envelope.get(key)) for key in _STATUS_KEYS)
        or envelope.get("success") is False
    )


def holds_failure(value: Any) -> bool:
    """Whether a result is in a protocol's own form for failures: MCP's, the AI SDK's or Anthropic's."""
    if type(value) is str and ("isError" in value or "is_error" in value or '"error-' in value):
        value = unwrap(value)
    fields = as_object(value)
    kind = as_text(fields.get("type"))
    is_protocols = kind in ("error-text", "error-json", "execution-denied") or kind.endswith("_result_error")
    return is_protocols or first(fields, "isError", "is_error") is True
