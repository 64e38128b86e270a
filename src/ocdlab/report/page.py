"""A report as data: its findings, then sections of text, tables, figures and people.

All text is escaped when the page is rendered, so none of it can be markup.
"""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ocdlab.report.style import styled
from ocdlab.report.wording import Term, format_cell

__all__ = [
    "Advice",
    "Block",
    "Facts",
    "Finding",
    "Link",
    "Note",
    "Page",
    "People",
    "Plot",
    "Points",
    "Section",
    "Table",
    "Term",
    "format_cell",
]

_STAMP_INCHES = 0.17
_MOST_MARKS = 1000


class Finding(NamedTuple):
    """A plain sentence with its numbers. A `verdict`, such as `found`, is shown before it."""

    statement: str
    verdict: str = ""


@dataclass(frozen=True)
class Points:
    """A list of short statements."""

    items: Sequence[str | Finding]


@dataclass(frozen=True)
class Note:
    """A paragraph that must not be overlooked."""

    text: str


@dataclass(frozen=True)
class Facts:
    """A row of headline figures: label -> value."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Link:
    """To another report or file of the same output folder, by its relative path."""

    text: str
    path: str


@dataclass(frozen=True)
class Table:
    """Shown without its index. `max_rows` keeps the page light: the CSV files hold every row.

    Headings, and the cells of the columns in `naming`, take their labels from the page's terms and
    `terms`, and are defined under the table. Each column of numbers has even decimals.

    source: the result's table that holds these rows, whose CSV file is linked.
    intervals: estimate -> its low and high columns, which are shown in its cell.
    p_values: the columns that hold p values. Rows are marked where the first one present is below
        0.05, unless `marked` says for each row whether to mark it, and `marked_means` why.
    percent: the columns of shares to show as percentages.
    probabilities: the columns of other probabilities than p values.
    """

    frame: pd.DataFrame
    caption: str = ""
    max_rows: int = 300
    _: KW_ONLY
    source: str = ""
    terms: Mapping[str, Term] = field(default_factory=dict)
    naming: Sequence[str] = ("measure", "parameter", "quantity")
    intervals: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    p_values: Sequence[str] = ("p_adjusted", "p")
    marked: Sequence[bool] | pd.Series | None = None
    marked_means: str = ""
    percent: Sequence[str] = ()
    probabilities: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """A figure, drawn when it is needed. `name` names its files, so it is never users' text.

    simulated: say so in the figure itself, as its file may travel without the page.
    table: the numbers drawn, as the name of one of the result's tables, or as a table to save
        beside the figure.
    defines: the terms to define in the caption, or their names among the page's.
    """

    name: str
    caption: str
    draw: Callable[[], Figure]
    simulated: bool = False
    _: KW_ONLY
    table: str | pd.DataFrame = ""
    defines: Sequence[str | Term] = ()

    def figure(self) -> Figure:
        with styled():
            figure = self.draw()
            for marks in figure.findobj(_is_crowd):
                marks.set_rasterized(True)
            if self.simulated:
                margin = _STAMP_INCHES / figure.get_figheight()
                figure.set_layout_engine("constrained", rect=(0, margin, 1, 1 - margin))
                figure.text(0.005, 0.005, "Simulated cohort", fontweight="bold", va="bottom")
            return figure

    def images(self) -> dict[str, bytes]:
        """The figure as `svg` and `png`."""
        figure = self.figure()
        svg = io.BytesIO()
        png = io.BytesIO()
        with styled(), warnings.catch_warnings():
            # The page shows the SVG, whose text the browser draws with its own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure.savefig(svg, format="svg", metadata={"Date": None})
            figure.set_layout_engine(None)  # laid out once is enough
            figure.savefig(png, format="png", pil_kwargs={"compress_level": 2})
        return {"svg": svg.getvalue(), "png": png.getvalue()}


def _is_crowd(artist: Artist) -> bool:
    """As vectors, so many marks are slow to write and to show."""
    if isinstance(artist, Line2D):
        return artist.get_marker() != "None" and np.size(artist.get_xdata()) > _MOST_MARKS
    if isinstance(artist, Collection):
        return max(len(artist.get_paths()), np.shape(artist.get_offsets())[0]) > _MOST_MARKS
    return False


class Advice(NamedTuple):
    """What a flag means, and what to do about it."""

    meaning: str
    action: str


@dataclass(frozen=True, kw_only=True)
class People:
    """Everyone, in a table that can be searched and sorted, and whose rows open.

    Each frame has the columns `participant` and `visit`, which join them.

    table: a row for each; its `intervals` and `percent` apply, and its `max_rows` does not.
    details: those of its columns that show only in an opened row.
    flags: a row for each `reason` that applies. `advice` explains each reason.
    checks: any other columns, shown as a small table. If `inside` is one, failures are marked.
    curves: `measure`, `part`, `observed` and `predicted`, and the model's `low` and `high` if it
        has them. The browser draws a small plot for each measure, with `part` along `x_label`.
    """

    table: Table
    details: Sequence[str] = ()
    flags: pd.DataFrame | None = None
    advice: Mapping[str, Advice] = field(default_factory=dict)
    checks: pd.DataFrame | None = None
    curves: pd.DataFrame | None = None
    x_label: str = "Tenth of the task"
    y_label: str = "Share of choices"


Block = str | Points | Note | Facts | Link | Table | Plot | People


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    def of_simulated_people(self) -> "Section":
        marked = [replace(b, simulated=True) if isinstance(b, Plot) else b for b in self.blocks]
        return Section(self.title, marked)


@dataclass(frozen=True)
class Page:
    """A report. It opens with `findings` and `figure`, which answer its question.

    subtitle: what was asked, or what was analysed, in a line.
    figure: shown at the top only, even if a section lists it too.
    terms: the label and meaning of each name that its tables and figures use.
    links: other reports, for the menu.
    """

    title: str
    sections: Sequence[Section]
    _: KW_ONLY
    subtitle: str = ""
    findings: Sequence[str | Finding] = ()
    figure: Plot | None = None
    terms: Mapping[str, Term] = field(default_factory=dict)
    links: Sequence[Link] = ()

    @property
    def statements(self) -> list[str]:
        """The findings as sentences, to print."""
        return [each if isinstance(each, str) else each.statement for each in self.findings]

    @property
    def plots(self) -> dict[str, Plot]:
        """By name, in the order in which they are shown."""
        blocks = [self.figure, *(block for section in self.sections for block in section.blocks)]
        return {block.name: block for block in blocks if isinstance(block, Plot)}

    def of_simulated_people(self) -> "Page":
        """With every figure stamped as simulated."""
        return replace(
            self,
            sections=[section.of_simulated_people() for section in self.sections],
            figure=self.figure and replace(self.figure, simulated=True),
        )
