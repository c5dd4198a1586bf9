"""One style for every chart, and the way from a matplotlib figure to inline SVG."""

import functools
import io
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from voirdire.reports.wording import one_line, shortened
from voirdire.stats.estimate import Estimate

Arguments = ParamSpec("Arguments")

INK, MUTED, FAINT, ACCENT = "#1d2530", "#5a6472", "#e4e6ea", "#1d5c9e"
GOOD, OPEN, BAD = "#17683f", "#8a5600", "#a92c22"

_THEMED = {
    INK: "ink",
    MUTED: "muted",
    FAINT: "rule",
    ACCENT: "accent",
    GOOD: "good",
    OPEN: "open",
    BAD: "bad",
    "#ffffff": "card",
}
"""The page's name for each colour, so that its dark theme reaches the charts."""
_COLOUR = re.compile("|".join(_THEMED))
_VARIABLE = re.compile(r"var\(--\w+\)")
_WIDTH = 380
"""In CSS pixels, so that a phone shows a chart at nearly its own size."""
_ROW_HEIGHT = 22
_LONGEST_LABEL = 26
_POINTS_PER_INCH = 72
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "voirdire",
    "text.parse_math": False,
    "font.family": "DejaVu Sans",
    "font.size": 12,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#aab0b9",
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 7,
    "ytick.major.pad": 7,
    "legend.frameon": False,
    "legend.fontsize": 11.5,
    "legend.columnspacing": 0.8,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
    "lines.markersize": 7,
    "lines.linewidth": 1.6,
}
_NEEDLESS_DIGITS = re.compile(r"(\.\d)\d+")
_drawing = threading.Lock()  # matplotlib's settings are global, and the service draws from threads.


def chart(draw: Callable[Arguments, tuple[Axes, str]]) -> Callable[Arguments, Markup]:
    """Turns a function that returns its axes, and what they show in words, into one that returns SVG."""

    @functools.wraps(draw)
    def as_svg(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
        with _drawing, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            # The browser draws the text, in fonts that matplotlib need not have.
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            axes, alternative = draw(*args, **kwargs)
            document = io.BytesIO()
            _figure(axes).savefig(document, format="svg", transparent=True)
        return _inline(document.getvalue(), one_line(alternative))

    return as_svg


def _figure(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _inline(document: bytes, alternative: str) -> Markup:
    """Without what would clash or leak among several charts in one page: ids, styles and namespaces."""
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
        element.tail = None
        element.attrib.pop("clip-path", None)
        if style := element.get("style"):
            element.set("style", _COLOUR.sub(lambda colour: f"var(--{_THEMED[colour[0]]})", style))
        if element.tag == "g":
            element.attrib.pop("id", None)
        if element.tag != "text":
            element.text = None
        for name in element.attrib.keys() & {"d", "x", "y", "transform"}:
            element.set(name, " ".join(_NEEDLESS_DIGITS.sub(r"\1", element.attrib[name]).split()))
    root[:] = root.findall("g")
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": alternative}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def standing_alone(inline: Markup) -> tuple[str, str]:
    """An SVG document with its own colours, size and background, and what it shows in words."""
    root, colours = ElementTree.fromstring(inline), {f"var(--{name})": it for it, name in _THEMED.items()}
    for element in root.iter():
        if style := element.get("style"):
            element.set("style", _VARIABLE.sub(lambda variable: colours[variable[0]], style))
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "width": str(_WIDTH), "stroke-linejoin": "round"}
    root.set("style", "background: #fff")
    for text in root.iter("text"):
        text.set("style", f"{text.get('style', '')}; font-family: 'DejaVu Sans', sans-serif")
    return ElementTree.tostring(root, encoding="unicode"), root.attrib["aria-label"]


def canvas(height: float = 230) -> Axes:
    """Nothing is clipped, so a chart sets limits that hold all it draws."""
    size = (_WIDTH / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    return Figure(figsize=size, layout="constrained").add_subplot()


def rows_canvas(names: Sequence[str], *, extra_height: float = 0) -> Axes:
    """A row for each name, from the top down, at y = 0, 1, 2 and so on."""
    axes = canvas(_ROW_HEIGHT * len(names) + 62 + extra_height)
    axes.set_yticks(range(len(names)), [label(name) for name in names], color=INK, size=11.5)
    axes.set_ylim(len(names) - 0.3, -0.7)
    axes.grid(axis="x")
    return axes


def rate_canvas(x_label: str, y_label: str, *, height: float = 230) -> Axes:
    """With 0 to 100% upwards."""
    axes = canvas(height)
    axes.set(xlabel=x_label, ylabel=y_label, ylim=(0, 1))
    as_percent(axes.yaxis)
    axes.grid(axis="y")
    return axes


def label(name: str, longest: int = _LONGEST_LABEL) -> str:
    return shortened(one_line(name), longest)


def as_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def as_whole_numbers(axis: Axis, most: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter("{x:,.0f}")


def legend(axes: Axes, columns: int = 3) -> None:
    """Below the chart, with each label once."""
    handles, labels = axes.get_legend_handles_labels()
    once = dict(zip(labels, handles, strict=True))
    _figure(axes).legend(once.values(), once, loc="outside lower left", ncols=columns)


def estimates(axes: Axes, points: Sequence[tuple[float, Estimate]], **style: Any) -> None:
    """Each value as a marker on its interval. What is undefined leaves a gap."""
    style = {"color": ACCENT, "marker": "o", **style}
    for x, estimate in points:
        if limits := estimate.limits():
            axes.plot([x, x], limits[1:], color=style["color"], alpha=0.45)
    values = [float("nan") if estimate.value is None else estimate.value for _, estimate in points]
    axes.plot([x for x, _ in points], values, **style)


def two_by_two(columns: Sequence[str], rows: Sequence[str], cells: Sequence[tuple[int, str]]) -> Axes:
    """`cells` are counts and their names, row by row. The more there are, the darker."""
    axes = canvas(190)
    most = max(count for count, _ in cells) or 1
    for position, (count, name) in enumerate(cells):
        row, column = divmod(position, 2)
        axes.bar(column, 0.96, 0.975, row - 0.48, color=ACCENT, alpha=0.05 + 0.3 * count / most, linewidth=0)
        axes.text(column, row - 0.1, f"{count:,}", ha="center", va="center", size=20, weight="bold")
        axes.text(column, row + 0.24, name, ha="center", va="center", size=11)
    axes.set(xlim=(-0.5, 1.5), ylim=(1.5, -0.5), frame_on=False)
    axes.set_xticks([0, 1], columns)
    axes.set_yticks([0, 1], rows)
    axes.xaxis.tick_top()
    return axes
