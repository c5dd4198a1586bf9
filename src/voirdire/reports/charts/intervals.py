"""A chart of any named estimates."""

from collections.abc import Mapping
from itertools import islice

from matplotlib.axes import Axes

from voirdire.reports.charts import drawing
from voirdire.reports.charts.drawing import ACCENT, INK, MUTED, chart
from voirdire.stats.estimate import Estimate

_MOST_ROWS = 30


@chart
def intervals(
    estimates: Mapping[str, Estimate], what: str, mark: tuple[str, float] | None = None
) -> tuple[Axes, str]:
    """`mark` is a line to hold them against, with its name."""
    shown = dict(islice(estimates.items(), _MOST_ROWS)) or {"nothing to show": Estimate(None)}
    axes = drawing.rows_canvas(list(shown), extra_height=24 if mark else 0)
    for row, estimate in enumerate(shown.values()):
        if estimate.value is None:
            axes.text(0.02, row, "undefined", va="center", color=MUTED, transform=axes.get_yaxis_transform())
            continue
        axes.plot(estimate.value, row, "o", color=ACCENT)
        if limits := estimate.limits():
            axes.plot(limits[1:], [row, row], color=ACCENT, alpha=0.5)
    if mark:
        axes.axvline(mark[1], color=INK, linestyle="--", linewidth=1.1, label=mark[0])
        drawing.legend(axes)
    part = f", the first {_MOST_ROWS} of {len(estimates):,}" if len(estimates) > _MOST_ROWS else ""
    axes.set_xlabel(drawing.label(what, 34) + part)
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    each = (f"{name}: {estimate.as_decimal()}." for name, estimate in shown.items())
    return axes, f"{what[0].upper()}{what[1:]}, with 95% intervals. {' '.join(each)}"
