"""Yes is read as pass, the good outcome. Under a name such as `toxic`, that turns every label round."""

import shlex

from voirdire.goldsets.labels import names
from voirdire.goldsets.labels.columns import LabelColumn, Layout
from voirdire.goldsets.labels.meaning import NO_WORDS, YES_WORDS, is_inverted, meaning
from voirdire.goldsets.labels.options import LabelOptions
from voirdire.scales.yes_no import YES_NO
from voirdire.tables.cells import number
from voirdire.tables.reading import Table
from voirdire.tables.words import word_key
from voirdire.verdicts import FIRST_FAILURE, RESOLVED


def check_polarity(table: Table, layout: Layout, options: LabelOptions) -> None:
    """Refuse what would be read the wrong way round. Such a judge is left out, unless it was asked for."""
    if options.question == FIRST_FAILURE:
        return
    for column in [*layout.labels, *layout.judges]:
        if (word := _unexplained(column, options)) is None:
            continue
        meant = "pass, the good outcome" if word in YES_WORDS else "fail, the bad outcome"
        cause = f"{'a yes' if word in YES_WORDS else 'a no'} under '{column.title}' would be read as {meant}."
        flag = f"--yes-fails {shlex.quote(column.title)}"
        if column.judge and not column.asked_for:
            layout.judges.remove(column)
            layout.warnings.append(f"The judge '{column.judge}' was not recorded: {cause} Add {flag}.")
        else:
            yes, no = next(pair for pair in zip(YES_WORDS, NO_WORDS, strict=True) if word in pair)
            remedy = f"If yes is the failure, add {flag}, or --value {yes}=fail --value {no}=pass"
            raise table.error(cause, remedy)
    _refuse_turning_all(table, layout, options)
    layout.warnings += dict.fromkeys(filter(None, (_doubt(column, options) for column in layout.labels)))


def _doubt(column: LabelColumn, options: LabelOptions) -> str | None:
    """Ratings of a failure may run either way. So may a plain `label` on a question that names one."""
    question = column.question or options.default_question
    if question in options.stored or is_inverted(column, options):
        return None
    if options.pass_at is not None and names.names_a_failure(column.title):
        flag = f"--yes-fails {shlex.quote(column.title)}"
        return f"A high '{column.title}' is read as good. If it is bad, add {flag} --replace."
    if _unexplained(column._replace(score=question), options):
        flag = f"--yes-fails {shlex.quote(question)}"
        return f"A yes is read as pass, the good outcome. If it means '{question}', add {flag} --replace."
    said = {word_key(cell) for cell in column.cells()} - {""}
    is_named = names.topic_of(column.title) not in ("", RESOLVED) and not options.values
    is_always_no = len(column.rows) > 1 and said and said <= set(NO_WORDS)
    if is_named and is_always_no and options.scale_of(question) == YES_NO:
        flag = f"--yes-fails {shlex.quote(column.title)}"
        return (
            f"'{column.title}' is no throughout, which is read as fail. If no is good, add {flag} --replace."
        )
    return None


def _unexplained(column: LabelColumn, options: LabelOptions) -> str | None:
    """A yes or a no under the name of a failure, whose meaning the user has not given."""
    is_plain = options.scale_of(column.question) != YES_NO or is_inverted(column, options)
    if is_plain or not names.names_a_failure(column.title):
        return None
    explained = {word_key(typed) for typed in options.values}
    is_rated = options.pass_at is not None and not column.judge
    found = {word_key(cell) for cell in set(column.cells())} - explained - ({"0", "1"} if is_rated else set())
    has_scores = column.judge and any(number(cell) is not None for cell in found - set(NO_WORDS))
    return "1" if has_scores else next((word for word in (*YES_WORDS, *NO_WORDS) if word in found), None)


def _refuse_turning_all(table: Table, layout: Layout, options: LabelOptions) -> None:
    """--value holds for every column, so it cannot turn round a failure and leave a virtue alone."""
    turned = {
        word
        for word in YES_WORDS
        if (said := meaning(word, options, YES_NO)) and said.given == "fail" and said.rating is None
    }
    columns = [it for it in (*layout.labels, *layout.judges) if turned & set(map(word_key, set(it.cells())))]
    failures = [it.title for it in columns if names.names_a_failure(it.title)]
    virtues = [it.title for it in columns if names.names_a_criterion(it.title) and it.title not in failures]
    if failures and virtues:
        cause = f"--value would make a yes a failure under '{virtues[0]}' as well as under '{failures[0]}'."
        raise table.error(cause, f"In its place, use --yes-fails {shlex.quote(failures[0])}.")
