"""The JSON that a model is asked for, and which object in a reply is its answer."""

import json
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

from voirdire.encoding import encode
from voirdire.llm.failures import BadReplyError
from voirdire.llm.replies import Found, find_objects, is_quoted, states

Schema = Mapping[str, Any]


class ReplySchema:
    """A JSON object with `properties`, in that order, each given as a JSON Schema. Make one and keep it.

    Servers are asked for every property. A reply is still valid if an `optional` one is missing or
    wrong, and then lacks it. With `weigh`, the name of an enum property, the reply also has the
    probability of each choice, where the server gives log-probabilities.
    """

    def __init__(
        self, properties: Mapping[str, Schema], *, optional: Collection[str] = (), weigh: str | None = None
    ) -> None:
        self.properties = properties
        self.optional = frozenset(optional)
        self.weigh = weigh
        schema = _strict({"type": "object", "properties": properties})
        self.parameters: dict[str, Any] = {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
            **({"logprobs": True, "top_logprobs": 5} if weigh else {}),
        }
        self.instruction = f"Reply with JSON only: {_sketch(schema)}"
        """For the prompt, since some servers ignore or refuse a schema."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_validators"}

    @cached_property
    def _validators(self) -> dict[str, Callable[[Any], bool]]:
        return {name: _validator(schema) for name, schema in self.properties.items()}

    def read(self, text: str, shown: str = "") -> dict[str, Any]:
        """The answer in `text`, a reply about `shown`. Where there is doubt what is meant, there is none."""
        begin, objects = find_objects(text, self.properties)
        valid, problem = [], "holds no JSON object"
        for found in objects:
            try:
                valid.append(found._replace(value=self._checked(found.value)))
            except ValueError as error:
                problem = str(error)
        if own := [found for found in valid if not is_quoted(found, text, begin, shown)]:
            # What it quotes on the way to its answer does not count, but what it says afterwards does.
            answer = self._agreed([*own, *(found for found in valid if found.start > own[-1].start)])
            if answer and not self._is_contradicted(answer, text[own[-1].end :]):
                return answer
        if valid:
            problem = "holds different answers" if own else "only quotes JSON"
        raise BadReplyError(f"the reply {problem}: {text[:120]!r}")

    def fits(self, value: Mapping[str, Any]) -> bool:
        """A quick test of a value that `read` once gave: it has its keys, and a choice where one is due."""
        return all(
            "enum" not in schema or value[name] in schema["enum"] if name in value else name in self.optional
            for name, schema in self.properties.items()
        )

    def _agreed(self, objects: list[Found]) -> dict[str, Any] | None:
        """The last, if the others differ from it only in free text, or in optional values, which then go."""
        answer = dict(objects[-1].value)
        if len(objects) == 1:
            return answer
        for name, schema in self.properties.items():
            is_free_text = schema.get("type") == "string" and "enum" not in schema
            given = [found.value[name] for found in objects if name in found.value]
            if not is_free_text and any(value != given[0] for value in given):
                if name not in self.optional:
                    return None
                answer.pop(name, None)
        return answer

    def _is_contradicted(self, answer: dict[str, Any], prose: str) -> bool:
        """Only where one choice was asked for: with several, prose does not say which it means."""
        choices = {name: schema["enum"] for name, schema in self.properties.items() if "enum" in schema}
        if not prose or len(choices) != 1:
            return False
        [(name, words)] = choices.items()
        return any(
            states(prose, word) for word in words if isinstance(word, str) and word != answer.get(name)
        )

    def _checked(self, found: dict[str, Any]) -> dict[str, Any]:
        checked = {}
        for name, is_valid in self._validators.items():
            value = found.get(name)
            if name in found and (is_valid(value) or is_valid(value := _folded(value))):
                checked[name] = value
            elif name not in self.optional:
                raise ValueError(f"has no valid '{name}'")
        encode(checked)  # Half of a surrogate pair could not be stored.
        return checked


def _validator(schema: Schema) -> Callable[[Any], bool]:
    """Most properties are text, free or from a list, and jsonschema takes twenty times as long to say so."""
    if schema.get("type") == "string" and schema.keys() <= {"type", "enum"}:
        return lambda value: isinstance(value, str) and ("enum" not in schema or value in schema["enum"])
    from jsonschema import Draft202012Validator

    return Draft202012Validator(schema).is_valid


def _folded(value: Any) -> Any:
    if type(value) in (int, float) and value % 1 == 0:  # A rating's choices are text.
        return str(int(value))
    return value.strip().lower() if isinstance(value, str) else value


def _strict(schema: Schema) -> dict[str, Any]:
    """As OpenAI's strict mode needs it: every property required, and no others allowed."""
    strict = dict(schema)
    if "items" in schema:
        strict["items"] = _strict(schema["items"])
    if "properties" in schema:
        properties = {name: _strict(child) for name, child in schema["properties"].items()}
        strict.update(properties=properties, required=list(properties), additionalProperties=False)
    return strict


def _sketch(schema: Schema) -> str:
    if "enum" in schema:
        return " | ".join(json.dumps(choice) for choice in schema["enum"])
    if "properties" in schema:
        pairs = (f"{json.dumps(name)}: {_sketch(child)}" for name, child in schema["properties"].items())
        return f"{{{', '.join(pairs)}}}"
    if "items" in schema:
        return f"[{_sketch(schema['items'])}, ...]"
    kinds = schema.get("type", "any")
    return kinds if isinstance(kinds, str) else " | ".join(kinds)
