"""Hold the arguments of a public function to its annotations."""

import dataclasses
import functools
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os import PathLike, fspath
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from voirdire.api.objects import Names, kind_of
from voirdire.conversations.model import Conversation
from voirdire.errors import InputError, suggest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_READING = "voirdire.conversations.options:ReadOptions"
_KEYWORDS = {
    "read": [_READING],
    "run": [_READING],
    "serve": [_READING, "voirdire.online.settings:Settings"],
    "import_gold": ["voirdire.goldsets.labels.options:LabelOptions"],
}
"""The dataclasses whose fields a function takes as `**keywords`."""

_LOGS = str | PathLike[str] | Conversation | Iterable[Any] | None
_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    PathLike: "a path",
    Sequence: "a list",
    Iterable: "a collection",
    Mapping: "a dict",
    Callable: "a function",
}
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`function`, taking an object wherever it takes a name, and refusing a wrong type by its argument."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        __tracebackhide__ = True
        call, hints = signature.bind(*args, **kwargs), hints_of(function)
        names = Names(function.__name__)

        def accepted(name: str, value: object) -> object:
            if name not in hints:
                raise InputError(f"{function.__name__} has no argument '{name}'.", suggest(name, hints))
            return _of_type(names.of(name, value), hints[name], name, function.__name__)

        for name, value in call.arguments.items():
            match signature.parameters[name].kind:
                case inspect.Parameter.VAR_POSITIONAL:
                    call.arguments[name] = tuple(accepted(name, each) for each in value)
                case inspect.Parameter.VAR_KEYWORD:
                    call.arguments[name] = {key: accepted(key, each) for key, each in value.items()}
                case _:
                    call.arguments[name] = accepted(name, value)
        call.apply_defaults()
        names.confirm(call.arguments)
        return function(*call.args, **call.kwargs)

    return checked


def hints_of(function: Callable[..., object]) -> dict[str, Any]:
    """By argument. Nobody can hold a DataFrame before pandas is imported, so it is not imported here."""
    pandas = sys.modules.get("pandas") or SimpleNamespace(DataFrame=type("DataFrame", (), {}))
    hints: dict[str, Any] = {}
    for options in map(pkgutil.resolve_name, _KEYWORDS.get(function.__name__, ())):
        hints |= {field.name: field.type for field in dataclasses.fields(options)}
    stated = {name: hint for name, hint in function.__annotations__.items() if name != "return"}
    names = {"pd": pandas, "PathLike": PathLike, "Service": Any}
    hints |= get_type_hints(SimpleNamespace(__annotations__=stated), function.__globals__, names)
    return {name: _LOGS if name in ("logs", "sources") else hint for name, hint in hints.items()}


def _of_type(value: object, hint: Any, name: str, function: str) -> object:
    for form in _forms(value):
        try:
            _adapter(hint).validate_python(form)
        except ValidationError:
            continue
        return form
    kinds = [each for each in _alternatives(hint) if each is not NoneType]
    choices = [choice for each in kinds if get_origin(each) is Literal for choice in get_args(each)]
    if choices and isinstance(value, str):
        raise InputError(f"there is no {name} named '{value}'.", suggest(value, choices))
    objects = [kind.words] if (kind := kind_of(function, name)) else []
    wanted = " or ".join(dict.fromkeys([*map(_in_words, kinds), *objects]))
    is_short = value is None or isinstance(value, str | int | float)
    given = f"{value!r:.60}" if is_short else f"this {type(value).__name__}"
    raise InputError(f"the argument '{name}' of {function} takes {wanted}, and cannot take {given}.")


def _forms(value: object) -> Iterator[object]:
    """It, and what plainly means the same: NumPy's numbers, a path as text, and any collection as a list."""
    yield value
    if isinstance(value, str):
        yield [value]
    elif isinstance(value, PathLike):
        yield fspath(value)
    elif hasattr(value, "tolist"):
        yield from _forms(value.tolist())
    elif isinstance(value, float) and value.is_integer():
        yield int(value)
    elif isinstance(value, Iterable) and not isinstance(value, Mapping) and not hasattr(value, "columns"):
        yield list(value)


@functools.lru_cache(maxsize=256)
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=_STRICT)


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _in_words(hint: Any) -> str:
    origin = get_origin(hint) or hint
    if origin is Literal:
        return " or ".join(map(repr, get_args(hint)))
    of_text = " of text" if origin is Sequence and get_args(hint) == (str,) else ""
    return _WORDS.get(origin, f"a {getattr(origin, '__name__', origin)}") + of_text
