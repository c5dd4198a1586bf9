"""A result in a line of text, and as HTML."""

import dataclasses
import textwrap
from collections.abc import Iterator, Sized
from functools import singledispatch
from typing import Any, NamedTuple

from markupsafe import Markup

from voirdire.calibrate.certificate import Certificate, Certificates
from voirdire.conversations.logs import Logs
from voirdire.evaluate.frames.measurement import Measurement
from voirdire.evaluate.store import Run
from voirdire.goldsets.model import GoldSet
from voirdire.reports import headlines
from voirdire.reports.model import Report
from voirdire.stats.estimate import Estimate
from voirdire.viewable import Charted

_LONGEST_LINE = 400
_LONGEST_VALUE = 200
_MOST_ROWS = 30
_PROSE = ("reasons", "warnings", "notes")
_PAGE = Markup(
    '<div class="voirdire"><p><strong>{title}</strong></p>{notes}<table>{rows}</table>{chart}</div>'
)
_ROW = Markup('<tr><th style="text-align: left">{}</th><td style="text-align: left">{}</td></tr>')


class View(NamedTuple):
    title: str
    facts: dict[str, str]
    notes: list[str] = []


def as_text(result: object) -> str:
    view = view_of(result)
    facts = "; ".join(f"{name}: {value}" for name, value in view.facts.items())
    words = textwrap.shorten(" ".join(filter(None, (view.title and f"{view.title}.", facts))), _LONGEST_LINE)
    return f"<{type(result).__name__} {words}>"


def as_html(result: object) -> str:
    """`Markup.format` escapes all that goes into it."""
    view = view_of(result)
    rows = list(view.facts.items())
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS:] = [(f"and {len(rows) - _MOST_ROWS:,} more", "")]
    page = _PAGE.format(
        title=view.title or type(result).__name__,
        notes=Markup().join(Markup("<p>{}</p>").format(note) for note in view.notes[:_MOST_ROWS]),
        rows=Markup().join(_ROW.format(*row) for row in rows),
        chart=Markup(result.chart().svg) if isinstance(result, Charted) else "",
    )
    return str(page)


@singledispatch
def view_of(result: Any) -> View:
    """Its own fields, with collections by their size."""
    names = getattr(result, "__struct_fields__", None) or [it.name for it in dataclasses.fields(result)]
    fields = {name: getattr(result, name) for name in names if name != "version"}
    notes = [note for name in _PROSE for note in fields.pop(name, ())]
    texts = {name.replace("_", " "): _in_short(value) for name, value in fields.items()}
    return View("", {name: text for name, text in texts.items() if text}, notes)


def _in_short(value: object) -> str:
    match value:
        case None:
            return ""
        case Estimate():
            return value.as_decimal()
        case Certificate():
            return view_of(value).title
        case float():
            return f"{value:.3g}"
        case list() | tuple() if value and all(isinstance(each, str) for each in value):
            return _in_short(", ".join(value))
        case str():
            return value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}..."
        case Sized():
            return f"{len(value):,}" if len(value) else ""
        case _ if hasattr(value, "__struct_fields__"):
            return _in_short(", ".join(f"{name} {text}" for name, text in view_of(value).facts.items()))
    return str(value)


@view_of.register
def _certificate(certificate: Certificate) -> View:
    figures, bound = certificate.on_scale, _in_short(certificate.bound) or "undefined"
    if figures:
        facts = {"mean score": _in_short(figures.score) or "undefined", "lower bound": bound}
    else:
        facts = {
            f"precision of '{certificate.certified_class}'": certificate.metrics.precision.as_decimal(),
            "lower bound": bound,
        }
    facts["floor"] = _in_short(certificate.floor)
    facts |= {} if figures else {"recall": certificate.metrics.recall.as_decimal()}
    facts["labels"] = f"{certificate.gold.labels:,} on '{certificate.question}'"
    if certificate.score_threshold is not None:
        facts["threshold on its score"] = f"{certificate.score_threshold:.4g}"
    if (alpha := certificate.raters.krippendorff_alpha).value is not None:
        facts["agreement among raters (alpha)"] = alpha.as_decimal()
    notes = [*certificate.reasons, *certificate.warnings]
    if isinstance(certificate, Measurement):
        facts |= dict(_rates(certificate))
        notes.append(certificate.correction.note)
    return View(f"{certificate.judge}: {certificate.outcome}", facts, notes)


def _rates(measured: Measurement) -> Iterator[tuple[str, str]]:
    if (found := measured.distribution) is None:
        rates = {"raw rate": measured.raw_rate, "corrected rate": measured.corrected_rate}
        yield from ((name, rate.as_percent()) for name, rate in rates.items() if rate.value is not None)
        return
    if found.mean and found.mean.corrected:
        name = "win rate of B" if measured.scale.paired else "mean"
        yield f"corrected {name}", found.mean.corrected.as_rating()
    for answer, share in found.shares.items():
        if share.corrected:
            yield f"corrected share of {answer}", share.corrected.as_percent()


@view_of.register
def _certificates(certificates: Certificates) -> View:
    facts = {
        name: f"{each.outcome}, lower bound {_in_short(each.bound) or 'undefined'}"
        for name, each in certificates.by_title().items()
    }
    certified = sum(each.decision == "certified" for each in certificates)
    notes = list(dict.fromkeys(warning for each in certificates for warning in each.warnings))
    if len(certificates) == 1:
        return view_of(certificates[0])
    return View(f"{certified} of {len(certificates)} certified", facts, notes)


@view_of.register
def _gold_set(gold: GoldSet) -> View:
    facts = {
        "items": f"{len(gold.items):,}",
        "votes": f"{len(gold.votes):,}",
        "questions": _in_short(list(gold.questions)),
        "recorded judges": str(len({each.judge for each in gold.recordings})),
    }
    credit = [f"{key.replace('_', ' ').capitalize()}: {text}" for key, text in gold.credit.items()]
    return View(gold.name, facts, credit)


@view_of.register
def _run(run: Run) -> View:
    summary, notes = run.summary, list[str]()
    facts = {"conversations": f"{summary.conversations:,}"}
    for result in summary.gated:
        rate = "corrected" if result.correction.method else "not corrected"
        scorers = ", ".join(result.scored_by) or "nothing"
        facts[result.question] = f"{result.as_text(result.rate)}, {rate}, scored by {scorers}"
        notes += filter(None, (result.withdrawn, result.correction.note))
    stopped = "" if summary.complete else ", stopped early"
    title = f"release {summary.release}, suite {summary.suite}{stopped}"
    return View(title, facts, [*dict.fromkeys(notes), *summary.warnings])


@view_of.register
def _report(report: Report) -> View:
    notes = [each.as_text() for each in headlines.summaries(report)]
    return View(headlines.decision(report).removesuffix("."), {}, [*notes, *report.notes])


@view_of.register
def _logs(logs: Logs) -> View:
    """Showing them does not read them."""
    if not logs.summary.conversations:
        return View("not read yet", {})
    counts = view_of(logs.summary)
    return counts._replace(facts={name: text for name, text in counts.facts.items() if text != "0"})
