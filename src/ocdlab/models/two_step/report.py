"""The section of a report on stay probabilities."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ocdlab.fitting.hierarchy.predictors import (
    CHANGE,
    DIFFERENCE_IN_CHANGE,
    GROUP_DIFFERENCE,
    MEAN,
    SLOPE,
)
from ocdlab.models.two_step.models import STAY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ocdlab.report.page import Section, Table

EFFECT = "reward_transition"
KINDS = (MEAN, GROUP_DIFFERENCE, DIFFERENCE_IN_CHANGE, CHANGE, SLOPE)  # of tested terms
_BAR = 0.38  # of the distance between the two rewards
_MOST_PANELS = 12


def stay_sections(
    shares: pd.DataFrame, regression: pd.DataFrame | None, model: str
) -> list["Section"]:
    from ocdlab.report.page import Block, Plot, Section, Table, Term

    text = (
        "To stay is to repeat the first choice of the trial before. A model-free learner stays "
        "after a reward, however it came. A model-based one stays after a reward that followed a "
        "common transition, and switches after one that followed a rare transition."
    )
    caption = (
        "The chance of staying, by the trial before. Bars are means over people, with one standard "
        f"error. Diamonds are the same people simulated by the model {model}, on the "
        "transitions and rewards that they met."
    )
    terms = {"predicted": Term("Model"), "n": Term("People")}
    terms |= {"reward": Term("Trial before"), "transition": Term("Its transition")}
    shown = shares.loc[:, (shares != "").any()]
    blocks: list[Block] = [
        text,
        Plot("stay-probabilities", caption, partial(_bars, shares), table="stay_probabilities"),
        Table(shown, "The chances of staying.", source="stay_probabilities", terms=terms),
    ]
    if regression is not None:
        blocks.append(_regression_table(regression))
    return [Section("Stay probabilities", blocks)]


def _regression_table(regression: pd.DataFrame) -> "Table":
    from ocdlab.report.page import Table, Term

    rows = regression.sort_values("parameter", key=lambda names: names != EFFECT, kind="stable")
    terms = {
        each.name: Term(each.name.replace("_", " × ").capitalize(), each.meaning)
        for each in STAY.parameters
    }
    excludes_zero = (rows["low_95"] > 0) | (rows["high_95"] < 0)
    return Table(
        rows[["parameter", "term", "estimate", "low_95", "high_95"]],
        "The logistic regression of staying, in log odds, with correlated random effects. A spread "
        "is the SD between people, and a slope is per unit of its covariate.",
        source="stay_regression",
        terms=terms,
        intervals={"estimate": ("low_95", "high_95")},
        marked=excludes_zero & rows["kind"].isin(KINDS),
        marked_means="the interval excludes 0, before allowing for the number of tests",
    )


def _bars(shares: pd.DataFrame) -> "Figure":
    from ocdlab.report.grid import panel_grid
    from ocdlab.report.style import BLUE, INK, ORANGE, legend, wrapped

    parts = list(shares.groupby(["group", "visit"], sort=False))[:_MOST_PANELS]
    figure, grid = panel_grid(max(len(parts), 1), size=3.2)
    lowest = (shares["observed"] - shares["standard_error"].fillna(0)).min()
    bottom = 0.5 if min(lowest, shares["predicted"].min()) > 0.52 else 0.0
    keys = {"common transition": BLUE, "rare transition": ORANGE}
    marker = {}
    for axes, (labels, rows) in zip(grid, parts, strict=False):
        is_rare = (rows["transition"] == "rare").to_numpy()
        places = (rows["reward"] == "unrewarded").to_numpy() + _BAR * (is_rare - 0.5)
        colours = np.where(is_rare, ORANGE, BLUE)
        errors = {"yerr": rows["standard_error"].fillna(0), "error_kw": {"elinewidth": 1}}
        axes.bar(places, rows["observed"], _BAR * 0.94, color=colours, **errors)
        look: dict[str, Any] = {
            "color": INK,
            "markerfacecolor": "white",
            "markersize": 5,
            "zorder": 3,
        }
        (marker["model"],) = axes.plot(places + _BAR / 4, rows["predicted"], "D", **look)
        axes.set_xticks([0, 1], ["rewarded", "unrewarded"])
        axes.set(xlabel="The trial before", ylabel="Chance of staying", ylim=(bottom, 1))
        axes.set_title(wrapped(", ".join(filter(None, labels)), 26))
    legend(figure, keys | marker)
    return figure
