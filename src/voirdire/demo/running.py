"""Choose what the demo does, and where."""

from os import PathLike
from pathlib import Path

from voirdire.demo.story import Demo, gold_demo, shop_demo
from voirdire.demo.tutorial import Inputs, make_inputs
from voirdire.errors import InputError
from voirdire.workspace.files import file_name


def run_demo(
    folder: str | PathLike[str] | None = None, *, gold: str | None = None, tutorial: bool = False
) -> Demo | Inputs:
    """Do the whole job on an example shop, with no key and no network.

    Args:
        folder: Where to work. By default a new folder.
        gold: Use this public gold set instead.
        tutorial: Only make the tutorial's inputs.

    Example:
        >>> folder = voirdire.run_demo("demo").workspace
    """
    if gold and tutorial:
        raise InputError("--gold and --tutorial cannot go together.", "Choose one.")
    if tutorial:
        return make_inputs(Path(folder or "voirdire-tutorial"))
    if gold:
        return gold_demo(Path(folder or f"voirdire-demo-{file_name(gold)}"), gold)
    return shop_demo(Path(folder or "voirdire-demo"))
