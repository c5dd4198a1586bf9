"""The kinds of scale, and reading one as it is written."""

import pkgutil
from typing import Annotated

from pydantic import BeforeValidator

from voirdire.scales.base import Scale, Written

KINDS = [
    "voirdire.scales.yes_no:YesNo",
    "voirdire.scales.rating:Rating",
    "voirdire.scales.classes:Classes",
    "voirdire.scales.pairwise:Pairwise",
]


def read_scale(written: Written) -> Scale:
    """A ValueError says what is wrong with it."""
    for name in KINDS:
        kind: type[Scale] = pkgutil.resolve_name(name)
        if scale := kind.read(written):
            return scale
    raise ValueError(f"'{written}' is not a scale. Write 1-5, a list of classes, pairwise or yes-no")


def _checked(written: object) -> Written:
    if not isinstance(written, list):
        return read_scale(str(written)).written
    if not all(type(name) in (str, int) for name in written):
        raise ValueError("a class is a name. Put quotes around names such as yes, no and null")
    return read_scale([str(name) for name in written]).written


StatedScale = Annotated[Written, BeforeValidator(_checked)]
"""The type of the key `scale` in a YAML file."""
