"""Messages logged as Python prints them: `role='user' content='Hi'` or `AIMessage(content='Hi')`."""

import ast
import re
import warnings
from typing import Any

from voirdire.conversations.values import LONGEST_PYTHON_LITERAL, MAX_NESTING

_OPENS = re.compile(r"\s*(?:[\[({]|\w+[(=])")
_HAS_FIELD = re.compile(r"\b(?:role|content|choices|messages)=")
_TOKEN = re.compile(
    r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)|<[\w.]+: ('[^']*'|\d+)>|(<[^<>]*>)|(?<=[^\s,(]) (?=\w+=)""",
    re.DOTALL,
)


def read_repr(text: str) -> Any:
    """Each object as a dict of its fields, with its class as `type`. Any other text stays as it is."""
    if len(text) > LONGEST_PYTHON_LITERAL or not (_OPENS.match(text) and _HAS_FIELD.search(text, 0, 1000)):
        return text
    source = _TOKEN.sub(lambda token: token[1] or token[2] or ("None" if token[3] else ", "), text.strip())
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"_({source})" if re.match(r"\w+=", source) else source, mode="eval")
        return _value(tree.body, MAX_NESTING) or text
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        return text


def _value(node: ast.expr | None, depth: int) -> Any:
    """Nothing is run: the syntax tree is only copied."""
    if not depth:
        raise RecursionError
    match node:
        case ast.Constant(str(text)):
            return text.encode(errors="replace").decode()
        case ast.Constant(int() | float() as number):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.List(items) | ast.Tuple(items):
            return [_value(item, depth - 1) for item in items]
        case ast.Dict(keys, values):
            return {
                str(_value(k, depth - 1)): _value(v, depth - 1) for k, v in zip(keys, values, strict=True)
            }
        case ast.Call(ast.Name(name), _, keywords):
            fields = {str(keyword.arg): _value(keyword.value, depth - 1) for keyword in keywords}
            return {"type": name} | fields if name.endswith(("Message", "MessageChunk")) else fields
    return None
