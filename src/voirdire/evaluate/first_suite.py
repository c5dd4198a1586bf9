"""Write a workspace's first suite, once it has a judge that may score."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from voirdire.calibrate.certificate import Certificate
from voirdire.evaluate.suite import suite_that_lists
from voirdire.workspace import Workspace
from voirdire.workspace.files import write_atomically

_TEXT = """\
# For each question, the first of its judges that is certified on its gold set scores.
# Under a question, `fallback: [CHECK]` names checks for when none is, and `at_least: 0.9` a share to reach.
{questions}
diagnose: [context-loss, intent-drift, circular-exchange]   # these need no model, and change no rate
"""


def write_first_suite(certificates: Sequence[Certificate], workspace: Workspace) -> Path | None:
    """Given the certificates of one call. Who scores is the team's choice once it has any suite."""
    own = workspace.definitions("judge")
    usable = [each for each in certificates if each.judge in own and not each.scale.paired]
    certified = [each for each in usable if each.decision == "certified"]
    if not certified or workspace.definitions("suite", builtin=False):
        return None
    gold = certified[0].gold.name
    is_listed = all(suite_that_lists(each.judge, gold, workspace, each.question) for each in certified)
    if is_listed or gold not in workspace.definitions("gold set", builtin=False):
        return None
    questions = {
        question: {"gold": gold, "judges": [each.judge for each in usable if each.question == question]}
        for question in dict.fromkeys(each.question for each in usable)
    }
    text = yaml.safe_dump(
        {"questions": questions}, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    write_atomically(path := workspace.path_for("suite", gold), _TEXT.format(questions=text.rstrip()))
    return path
