"""Write a card. Once written it is the team's, so later changes keep their wording, order and comments."""

import io
from collections.abc import Mapping
from typing import Any

import yaml

from voirdire.goldsets.card import FORMAT_VERSION, Card, QuestionCard


def new_card_text(card: Card, questions: Mapping[str, QuestionCard]) -> str:
    fields = {
        "version": card.version,
        **card.model_dump(exclude_unset=True),
        "dev_share": card.dev_share,
        "questions": _plain(questions),
        **_version_needed(questions),
    }
    return _dumped(fields)


def with_questions(text: str, added: Mapping[str, QuestionCard]) -> str:
    """The card `text`, with more questions after those that it has."""
    return _edited(text, added, _version_needed(added))


def in_latest_version(text: str) -> str:
    return _edited(text, {}, {"version": FORMAT_VERSION})


def _edited(text: str, added: Mapping[str, QuestionCard], changed: Mapping[str, int]) -> str:
    from ruamel.yaml import YAML

    editor = YAML()
    editor.preserve_quotes, editor.width = True, 10_000
    fields = editor.load(text) or {}
    # Through PyYAML, which reads cards, so that a name such as `no` keeps its quotes.
    questions = editor.load(_dumped(_plain(added)))
    if fields.get("questions"):
        fields["questions"].update(questions)
    else:
        fields["questions"] = questions
    fields.update(changed)
    edited = io.StringIO()
    editor.dump(fields, edited)
    return edited.getvalue()


def _plain(questions: Mapping[str, QuestionCard]) -> dict[str, Any]:
    return {
        name: entry.model_dump(
            mode="json", exclude_none=True, exclude={"certified_class"} if entry.scale else None
        )
        for name, entry in questions.items()
    }


def _version_needed(questions: Mapping[str, QuestionCard]) -> dict[str, int]:
    return {"version": FORMAT_VERSION} if any(entry.scale for entry in questions.values()) else {}


def _dumped(fields: Mapping[str, Any]) -> str:
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
