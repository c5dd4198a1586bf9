"""AutoGen and Pydantic AI dump their messages by class, with no role."""

from voirdire.conversations.values import Json, as_text, objects

_OF_AUTOGEN_TOOLS = {
    "ToolCallRequestEvent": ("assistant", "tool_calls"),
    "AssistantMessage": ("assistant", "tool_calls"),
    "ToolCallExecutionEvent": ("tool", "tool_results"),
    "FunctionExecutionResultMessage": ("tool", "tool_results"),
}
_OF_AUTOGEN = {"ThoughtEvent": "reasoning", "ToolCallSummaryMessage": "assistant"}
_SAID_IN_AUTOGEN = ("TextMessage", "MultiModalMessage", "HandoffMessage", "StopMessage")
_OF_PYDANTIC = {"request": "user", "response": "assistant"}
_PROMPTS = {"system-prompt": "system", "user-prompt": "user", "retry-prompt": "system"}


def with_role(entry: Json) -> Json:
    """The entry as other frameworks would write it. Any other entry stays as it is."""
    if _is_pydantics(entry):
        return {"role": _OF_PYDANTIC[entry["kind"]], "parts": entry["parts"]}
    if type(kind := entry.get("type")) is not str:
        return entry
    if kind in _OF_AUTOGEN_TOOLS and any(
        "name" in it or "call_id" in it for it in objects(entry.get("content"))
    ):
        role, key = _OF_AUTOGEN_TOOLS[kind]
        return {"role": role, key: entry["content"]}
    if "source" in entry and (kind in _OF_AUTOGEN or kind in _SAID_IN_AUTOGEN):
        # An agent may be a person's proxy, so only a model's usage shows that it is the assistant.
        role = _OF_AUTOGEN.get(kind) or (
            "assistant" if entry.get("models_usage") else as_text(entry["source"])
        )
        return {"role": role, "content": entry.get("content")}
    return entry


def request_entries(entry: Json) -> list[Json]:
    """One of Pydantic AI's requests holds what the system, the user and the tools said."""
    if not _is_pydantics(entry) or entry["kind"] != "request":
        return []
    return [
        {"role": _PROMPTS[kind], "content": part.get("content")}
        if (kind := as_text(part.get("part_kind"))) in _PROMPTS and not part.get("tool_name")
        else {"role": "tool", "content": [part]}
        for part in objects(entry["parts"])
    ]


def _is_pydantics(entry: Json) -> bool:
    return entry.get("kind") in ("request", "response") and type(entry.get("parts")) is list
