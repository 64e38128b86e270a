"""Everyone in a fit's report, with their flags, and one person's figure."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ocdlab.core.errors import InputError
from ocdlab.core.model import Model
from ocdlab.fitting import flags
from ocdlab.fitting.estimates import NOT_CONVERGED
from ocdlab.report.page import Advice, Block, People, Section, Table, Term
from ocdlab.report.wording import listed
from ocdlab.workflows.fit import figures
from ocdlab.workflows.fit.findings import labels_of
from ocdlab.workflows.fit.statements import capitalised
from ocdlab.workflows.measures import KEYS, named, quantity_names
from ocdlab.workflows.terms import with_symbols

if TYPE_CHECKING:
    from ocdlab.workflows.fit.result import Fit

CHECK_TERMS = {
    "observed": Term("Observed"),
    "predicted": Term("Model (90% range)"),
    "inside": Term("Inside the range"),
}
_MOST_SHOWN = 3  # quantities in a closed row, and in a person's figure
_LEAVE_OUT = 'See whether the findings hold without them: --exclude "{}".'


def section(result: "Fit") -> Section:
    fit = result.fits[0]
    model = fit.model
    names = quantity_names(model)
    shown = leading(model)
    table = fit.estimates.assign(group=result.group if result.groups else "")
    if len(result.fits) > 1:
        best = result.comparison[result.comparison["best"]].drop_duplicates(KEYS)
        table = table.join(best.set_index(KEYS)["model"].rename("best_model"), on=KEYS)
    others = [name for name in names if name not in shown]
    details = [*others, "n_trials", "n_missed", "status"]
    intervals = {name: (f"{name}_low", f"{name}_high") for name in names if f"{name}_low" in table}
    ends = [end for pair in intervals.values() for end in pair]
    columns = [*KEYS, "group", *shown, *table.columns.intersection(["best_model"]), *details, *ends]
    caption = f"Estimates{', with 90% intervals' * bool(intervals)}. Open a row for more."
    common = _common(result.flags, len(table))
    own = result.flags[~result.flags["reason"].isin(common)]
    people = People(
        table=Table(
            table[columns], caption, source="estimates", intervals=intervals, terms=CHECK_TERMS
        ),
        details=details,
        flags=own.assign(reason=own["reason"].map(with_symbols)),
        advice=_advice(model, fit.method),
        checks=result.checks,
        curves=result.predictions.personal_curves(),
        x_label=f"Tenth of the {result.task.span}",
    )
    n_flagged = len(own.drop_duplicates(KEYS))
    blocks: list[Block] = [
        f"Of {len(table):,} fits, {n_flagged or 'none'} need{'s' * (n_flagged < 2)} a look. A flag "
        "excludes nobody unless you ask for that."
    ]
    if common:
        labels = labels_of(model)
        vague = [labels[reason.removesuffix(f" {flags.BY_PRIOR}")] for reason in common]
        blocks.append(
            f"For most people the trials say little about {listed(vague, 'or')}, so do not "
            "interpret one person's value of that."
        )
    return Section("Everyone", [*blocks, people])


def leading(model: Model) -> list[str]:
    """The few quantities to show where there is no room for all."""
    plane = [name for name in model.plane or () if name in model.free_names]
    return list(dict.fromkeys([*model.of_interest, *plane]))[:_MOST_SHOWN]


def person_figure(result: "Fit", row: int) -> Figure:
    fit = result.fits[0]
    who = fit.estimates.iloc[[row]]
    if np.isnan(fit.points[row]).any():
        raise InputError(f"{named(who)} was {who['status'].iloc[0]}.")
    curves = result.predictions.among(fit.estimates.index == row).curves
    posteriors = {}
    if fit.draws is not None:
        values = fit.model.quantities(fit.draws[row].astype(float))
        posteriors = {name: values[name] for name in leading(fit.model)}
    labels = {name: capitalised(label) for name, label in labels_of(fit.model).items()}
    title = f"{named(who)}, by the model {fit.model.name}"
    return figures.person(curves, result.task.span, posteriors, labels, title)


def _common(table: pd.DataFrame, n: int) -> list[str]:
    """A parameter that most people's trials say little about is the task's matter, not theirs."""
    counts = table["reason"].value_counts()
    return [
        reason
        for reason, count in counts.items()
        if count > max(n / 2, 2) and reason.endswith(flags.BY_PRIOR)
    ]


def _advice(model: Model, method: str) -> dict[str, Advice]:
    chance = "The model's evidence is no higher than that of choosing at random."
    if method == "map":
        chance = "A likelihood-ratio test does not prefer the model to choosing at random."
    meanings = {
        flags.MANY_MISSED: f"More than {flags.MAX_MISSED:.0%} of their trials have no choice.",
        flags.AT_CHANCE: chance,
        flags.FAILS_A_CHECK: "Some share of their choices is well outside the model's range.",
    }
    advice = {reason: Advice(text, _LEAVE_OUT.format(reason)) for reason, text in meanings.items()}
    advice[flags.NOT_FITTED] = Advice(
        "They have no estimates: see the status.", "Check their file."
    )
    advice[NOT_CONVERGED] = Advice(
        "The sampler's draws failed its checks.",
        "Do not report their estimates. Try another --seed.",
    )
    get_interval = "Use the default method, for an interval."
    if_vague = get_interval if method == "map" else "Report its interval, not the estimate alone."
    for name, label in labels_of(model).items():
        symbol = with_symbols(name)
        advice[f"{symbol} {flags.ON_A_BOUND}"] = Advice(
            f"Their {label} is at the end of its range.", get_interval
        )
        advice[f"{symbol} {flags.BY_PRIOR}"] = Advice(
            f"Their trials say little about {label}.", if_vague
        )
    return advice
