"""A table with a row for each score: one column has the score's name, and another its value."""

import shlex
from collections import defaultdict
from collections.abc import Collection

from voirdire.errors import suggest
from voirdire.goldsets.labels import names
from voirdire.goldsets.labels.columns import LABEL_NAMES, LabelColumn, Layout, mostly
from voirdire.goldsets.labels.makers import Makers
from voirdire.goldsets.labels.meaning import is_label
from voirdire.goldsets.labels.options import LabelOptions, entry_for
from voirdire.tables.cells import name_key, number
from voirdire.tables.reading import Row, Table

SCORE_NAMES = (
    *("score_name", "metric", "metric_name", "criterion", "criteria", "annotation_name", "assessment_name"),
    *("eval_name", "evaluation_name", "feedback_key", "question_name", "dimension", "aspect"),
)
_LOOSE_NAMES = ("name", "key", "variable", "question")
_WORD_NAMES = ("string_value", *LABEL_NAMES, "result.label", "verdict")
VALUE_NAMES = ("value", "score_value", "score", "result.score", "rating", "result", "answer", "response")


def score_name_column(table: Table, options: LabelOptions, *, has_makers: bool) -> str | None:
    """A column called `name` may as well hold people's names, so its cells must fit too."""
    if not _value_columns(table, options):
        return None
    taken = [
        table.find(name) for name in (options.rater_column, options.id_column, options.group_column) if name
    ]
    if (column := table.find(*SCORE_NAMES)) and column not in taken:
        return column
    for column in filter(None, map(table.find, _LOOSE_NAMES)):
        cells = {row[column] for row in table} - {""}
        if column in taken or not cells:
            continue
        is_repeated = len(cells) == 1 or len(cells) < len(table.rows)
        is_asked = any(_is_wanted(cell, options) for cell in cells)
        if name_key(column) == "question":
            # Plain names are the questions themselves, and other text may be what the user asked the agent.
            if not holds_questions(table, options) and _are_criteria(table, column, options):
                return column
        elif (
            has_makers
            or is_asked
            or 2 * sum(map(names.is_only_a_criterion, cells)) >= len(cells)
            or (is_repeated and all(map(_may_name_a_score, cells)))
        ):
            return column
        elif table.find("value"):
            if len(cells) > 1 and not any(map(_may_name_a_score, cells)):
                cause = f"'{column}' could name raters or scores: {', '.join(sorted(cells)[:10])}."
                remedy = f"Add --rater-column {shlex.quote(column)}, or --criterion NAME for each score."
                raise table.error(cause, remedy)
            return column
    return None


def holds_questions(table: Table, options: LabelOptions) -> bool:
    """Whether the column `question` holds questions' own names, as the files that voirdire writes do."""
    cells = {row[table.find("question")] for row in table} - {"", options.question, *options.stored}
    return bool(table.find("adjudication")) or all(map(names.is_question_name, cells))


def _is_wanted(name: str, options: LabelOptions) -> bool:
    wanted = (*options.criteria, *options.label_columns, options.question or "")
    return name_key(name) in map(name_key, wanted)


def _may_name_a_score(name: str) -> bool:
    return names.names_a_criterion(name) or names.surely_names_a_model(name) or names.names_the_human(name)


def _are_criteria(table: Table, column: str, options: LabelOptions) -> bool:
    reply = table.find("answer", "response", "reply")
    if reply and not mostly(table, reply, lambda cell: is_label(cell, options)):
        return False
    cells = {row[column] for row in table} - {""}
    is_repeated = len(cells) < len(table.rows) or all(map(names.is_only_a_criterion, cells))
    return is_repeated and 2 * sum(map(names.names_a_criterion, cells)) >= len(cells)


def _value_columns(table: Table, options: LabelOptions) -> list[str]:
    if named := [column for name in options.label_columns if (column := table.find(name))]:
        return named if len(named) == 1 else []
    usual = (*VALUE_NAMES, *_WORD_NAMES) if options.are_numbers else (*_WORD_NAMES, *VALUE_NAMES)
    return list(filter(None, map(table.find, usual)))


def read_scores(table: Table, rows: list[Row], layout: Layout, makers: Makers, options: LabelOptions) -> None:
    """Add to `layout` the labels and judges that the scores are."""
    by_name: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_name[row[layout.extras["score"]] or "label"].append(row)
    candidates, people = _value_columns(table, options), []
    for name, its_rows in by_name.items():
        labels, judges = makers.split(LabelColumn(candidates[0], its_rows, score=name))
        if labels.rows:
            people.append(labels._replace(name=_fullest(labels.rows, candidates)))
        layout.judges += [judge._replace(name=_readable(judge.rows, candidates, options)) for judge in judges]
    questions = _questions(table, people, options) if people else {}
    layout.labels += [it._replace(question=questions[it.score]) for it in people if it.score in questions]
    if left := [it.score for it in people if it.score not in questions]:
        layout.warnings.append(f"These scores were not read as labels: {', '.join(left)}. See --criterion.")


def _fullest(rows: Collection[Row], candidates: list[str]) -> str:
    return max(candidates, key=lambda column: sum(bool(row[column]) for row in rows))


def _readable(rows: Collection[Row], candidates: list[str], options: LabelOptions) -> str:
    """A judge may give a word of its own and a number. Then the number is read."""

    def is_readable(column: str) -> bool:
        return all(is_label(row[column], options) or number(row[column]) is not None for row in rows)

    filled = [column for column in candidates if any(row[column] for row in rows)]
    return _fullest(rows, [column for column in filled if is_readable(column)] or candidates)


def _questions(table: Table, people: list[LabelColumn], options: LabelOptions) -> dict[str, str]:
    """The question for each of people's scores that is to be read."""
    scores = [column.score for column in people]
    # An Argilla column is named `QUESTION.responses`.
    picked = [name.removesuffix(".responses") for name in options.label_columns if not table.find(name)]
    wanted = {**dict.fromkeys(picked, options.default_question), **options.criteria}
    for name in wanted:
        if name_key(name) not in map(name_key, scores):
            raise table.error(f"has no score by people that is named '{name}'.", suggest(name, scores))
    if wanted:
        chosen = {score: entry_for(wanted, score) for score in scores}
        return {
            score: given or names.question_name(score) for score, given in chosen.items() if given is not None
        }
    if options.question:
        asked = name_key(names.question_name(options.question))
        if same := [score for score in scores if name_key(names.question_name(score)) == asked]:
            return dict.fromkeys(same, options.question)
    scores = [it.score for it in people if _may_be_labels(it, options)] or scores
    if len(scores) > 1 and options.question:
        cause = f"has several scores, and none is named '{options.question}': {', '.join(scores)}."
        raise table.error(cause, "Choose one with --label-column NAME.")
    if len(scores) > 1:
        return {score: names.question_name(score) for score in scores}
    own = names.question_name(scores[0])
    is_own = own in options.stored or names.names_a_criterion(scores[0])
    return {scores[0]: options.question or (own if is_own else options.default_question)}


def _may_be_labels(column: LabelColumn, options: LabelOptions) -> bool:
    """A rating counts, so that it is refused with its remedy and is not passed over like a comment."""
    question = names.question_name(column.score)
    return mostly(
        column.rows, column.name, lambda cell: is_label(cell, options, question) or number(cell) is not None
    )
