"""The report as one page that opens offline."""

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources

from markupsafe import Markup

from voirdire.evaluate.store import Run
from voirdire.reports.charts import judges as judge_charts
from voirdire.reports.charts import runs as run_charts
from voirdire.reports.model import Report
from voirdire.reports.sampling import listed_scenarios, outcome_count, sample_transcripts, scorer_count
from voirdire.reports.templating import environment


def render_html(report: Report, runs: Sequence[Run] = ()) -> str:
    """Transcripts are taken from `runs`, if the report may quote them."""
    script = _asset("transcripts.js")
    jinja = environment()
    jinja.globals.update(
        report=report,
        sample=sample_transcripts(runs if report.quotes_transcripts else ()),
        judge_charts=judge_charts,
        run_charts=run_charts,
        listed_scenarios=listed_scenarios,
        outcome_count=outcome_count,
        scorer_count=scorer_count,
    )
    return jinja.get_template("report.html").render(
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> Markup:
    return Markup((resources.files("voirdire.reports") / "templates" / name).read_text(encoding="utf-8"))
