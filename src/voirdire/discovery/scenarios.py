"""Write a failed conversation as a scenario, so that the next release meets the same user."""

import re
from pathlib import Path
from typing import Any

import yaml

from voirdire.conversations.model import Conversation
from voirdire.errors import InputError
from voirdire.judges.detectors import facts
from voirdire.judges.detectors.text import fold, is_filler, plain, sentences, terms
from voirdire.workspace import Workspace
from voirdire.workspace.files import write_atomically

_REVIEW = """\
# Written by `voirdire discover` from a failed conversation. Review it before you simulate or commit it:
# - It holds what a real user wrote. Replace personal details.
# - Check the goal and the facts, and add `satisfied_by`: phrases of a reply that meets the goal.
# - Add `agent`, or give --agent.
"""
_OPEN_QUESTION = re.compile(r"\b(?:what|which|when|where|who|how)\b.*\?$")
_TERMS_OF_A_GOAL = 2
_LONGEST_ANSWER, _MOST_FACTS = 120, 30
_USUAL_TURNS, _MOST_TURNS = 12, 200


def scenario_path(conversation_id: str, workspace: Workspace) -> Path:
    name = re.sub(r"[^\w]+", "-", conversation_id).strip("-").lower()[:80]
    path = workspace.path_for("scenario", f"from-{name}")
    if path.exists():
        raise InputError("the scenario already exists.", "Rename or delete it first.", file=path)
    return path


def write_scenario(conversation: Conversation, about: str, suite: str, workspace: Workspace) -> Path:
    said = [turn.user_text.strip() for turn in conversation.turns() if turn.user_text.strip()]
    if not said:
        raise InputError(f"the user says nothing in '{conversation.id}'.", "Choose another conversation.")
    goal = next((text for text in said if len(terms(text)) >= _TERMS_OF_A_GOAL), said[0])
    scenario = {
        "description": about,
        "suite": suite,
        "goal": goal.replace("{", "(").replace("}", ")"),  # Braces would name a fact.
        "facts": dict(list(_facts(conversation, goal).items())[:_MOST_FACTS]),
        "satisfied_by": [],
        "max_turns": min(max(_USUAL_TURNS, len(said)), _MOST_TURNS),
    }
    path = scenario_path(conversation.id, workspace)
    write_atomically(path, _REVIEW + yaml.safe_dump(scenario, sort_keys=False, allow_unicode=True, width=110))
    return path


def _facts(conversation: Conversation, goal: str) -> dict[str, Any]:
    """What identifies the user, and their first answer to each other open question."""
    known: dict[str, str] = {}
    reply = ""
    for turn in conversation.turns():
        text = plain(turn.user_text).strip()
        asked = [name for name, _ in facts.requests(reply)]
        answered = [(name, value) for name in asked for value in facts.answers(text, name)]
        found = [
            *facts.stated(text),
            *answered,
            *facts.volunteered(text),
        ]
        question = fold((sentences(reply) or [""])[-1])
        subject = " ".join(word for word in re.findall(r"\w+(?:'\w+)?", question) if not is_filler(word))
        is_answer = 0 < len(text) <= _LONGEST_ANSWER and "?" not in text and text != plain(goal)
        if subject and is_answer and not (found or asked) and _OPEN_QUESTION.search(question):
            found = [(subject, text)]
        for name, value in found:
            if value not in known.values():
                known.setdefault(name, value)
        reply = turn.reply_text
    return known
