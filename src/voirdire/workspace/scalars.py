"""Keep what the user typed where YAML would make something else of it: 010, 19:30, 1.10, no."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

_TEXT = "tag:yaml.org,2002:str"
_NUMBERS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")
_ALWAYS_TEXT = ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value")
_NOT_DECIMAL = re.compile(r"\A[-+]?0[0-9_xb]|:")
_WANTS_NO_TEXT = {"int_type", "float_type", "bool_type"}


class Loader(yaml.SafeLoader):
    """Keys, dates, and what YAML would read as octal, hexadecimal or base 60, are text."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if isinstance(node, yaml.ScalarNode) and (
            node.tag in _ALWAYS_TEXT or (node.tag in _NUMBERS and _NOT_DECIMAL.search(node.value))
        ):
            return node.value
        return super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                key.tag = _TEXT
        return super().construct_mapping(node, deep)


class Dumper(yaml.SafeDumper):
    """Writes a prompt line by line, as a person would."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


@dataclass(frozen=True, eq=False)
class Unquoted:
    """A number or boolean that does not print as it was typed. Only its field can say which is meant."""

    text: str
    value: bool | float


def typed_for(model: type[BaseModel], data: Any, tree: yaml.Node | None) -> Any:
    """`data`, with the text as it was typed wherever `model` takes text.

    No field accepts an `Unquoted`, so a trial validation shows which type each of them is wanted as.
    """
    marked = _marked(data, tree)
    wanted: dict[Unquoted, set[str]] = defaultdict(set)
    try:
        model.model_validate(marked)
    except ValidationError as invalid:
        for problem in invalid.errors():
            if isinstance(problem["input"], Unquoted):
                wanted[problem["input"]].add(problem["type"])
    as_text = {
        each for each, types in wanted.items() if "string_type" in types and not types & _WANTS_NO_TEXT
    }
    return _settled(marked, as_text)


def _marked(value: Any, node: yaml.Node | None) -> Any:
    if isinstance(value, dict) and isinstance(node, yaml.MappingNode):
        nodes = {key.value: child for key, child in node.value}
        return {key: _marked(child, nodes.get(key)) for key, child in value.items()}
    if isinstance(value, list) and isinstance(node, yaml.SequenceNode):
        return [_marked(*pair) for pair in zip(value, node.value, strict=True)]
    if (
        isinstance(value, bool | int | float)
        and isinstance(node, yaml.ScalarNode)
        and str(value) != node.value
    ):
        return Unquoted(node.value, value)
    return value


def _settled(value: Any, as_text: set[Unquoted]) -> Any:
    if isinstance(value, dict):
        return {key: _settled(child, as_text) for key, child in value.items()}
    if isinstance(value, list):
        return [_settled(child, as_text) for child in value]
    if isinstance(value, Unquoted):
        return value.text if value in as_text else value.value
    return value
