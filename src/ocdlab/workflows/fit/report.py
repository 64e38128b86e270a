"""A fit's report: its findings, and the sections that bear them out."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from ocdlab.fitting.comparison import evidence_by_person, paired_differences
from ocdlab.fitting.estimates import OK
from ocdlab.fitting.findings import CANNOT_TELL, FOUND, LEVEL
from ocdlab.fitting.hierarchy.predictors import GROUP_DIFFERENCE, MEAN, NO_GROUP, SLOPE
from ocdlab.report.page import Block, Finding, Note, Page, Plot, Section, Table, Term
from ocdlab.report.wording import counted, listed, percent_text
from ocdlab.workflows.fit import figures, methods_text, people_report
from ocdlab.workflows.fit.effects import KINDS
from ocdlab.workflows.fit.findings import labels_of
from ocdlab.workflows.fit.predictive import MAX_GAP
from ocdlab.workflows.groups.findings import adjustment
from ocdlab.workflows.measures import KEYS, quantity_names
from ocdlab.workflows.terms import model_terms, task_terms

if TYPE_CHECKING:
    from ocdlab.workflows.fit.result import Fit

Blocks = Iterator[Block]
_MOST_GROUPS_DRAWN = 4
_INTERVAL = {"estimate": ("low_95", "high_95")}
_TERMS = {
    "estimate": Term("Estimate (95% interval)"),
    "p_positive": Term("P(above 0)", "the posterior probability that it is above 0"),
    "total": Term("Total"),
    "difference": Term("Lead", "over the first model"),
    "best_for": Term("Best for", "the number of people whom it explains best"),
    "frequency": Term("Frequency", "the share of the population that follows the model"),
    "exceedance": Term("Exceedance", "the probability that it is the most frequent"),
    "protected_exceedance": Term(
        "Protected", "the same, allowing that all may be equally frequent"
    ),
    "lrt": Term("Significant tests", "likelihood-ratio tests with p < 0.05, on log posteriors"),
    "share_inside": Term("People inside", "those whose own share is in the model's 90% range"),
    "gap": Term("Gap", "the mean distance between the observed curve and the model's"),
    "lowest": Term("Lowest estimate"),
    "highest": Term("Highest estimate"),
    "moved": Term("Verdict changes"),
}


def page(result: "Fit") -> Page:
    terms = task_terms(result.task) | _TERMS
    for each in reversed(result.fits):
        terms |= model_terms(each.model)
    labels = {name: term.label for name, term in terms.items()}
    parts = {
        "The cohort": _population(result, labels),
        "Estimates": _estimates(result, labels),
        "Model comparison": _comparison(result),
        "Does the model reproduce the behaviour?": _checks(result),
        "Prior sensitivity": _sensitivity(result),
    }
    sections = [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]
    sections += [section for each in result.additions for section in each.sections()]
    sections.append(people_report.section(result))
    if result.reliability is not None:
        from ocdlab.workflows.fit import reliability_report

        sections += reliability_report.sections(result.reliability, terms)
    if result.groups is not None:
        from ocdlab.workflows.groups import report as groups

        sections += groups.sections(result.groups, result.fits[0].population is not None)
    sections.append(methods_text.section(result))
    plots = (block for each in sections for block in each.blocks if isinstance(block, Plot))
    n_people = result.estimates["participant"].nunique()
    made = Page(
        f"What the choices of {counted(n_people, 'person', 'people')} show",
        sections,
        subtitle=_subtitle(result),
        findings=[Finding(row.statement, row.verdict) for row in result.findings.itertuples()],
        figure=_groups_plot(result, labels) or _first_of(list(plots)),
        terms=terms,
    )
    return made.of_simulated_people() if result.run.simulated else made


def _first_of(plots: list[Plot]) -> Plot | None:
    """People say more than their means do."""
    return next((each for each in plots if each.name != "population"), None)


def _subtitle(result: "Fit") -> str:
    first, *others = result.options.models
    table = result.fits[0].estimates
    text = f"The model {first.name}" + " (unadjusted)" * first.unadjusted
    if others:
        text += f", compared with {listed(each.name for each in others)}"
    missed = table["n_missed"].sum() / table["n_trials"].sum()
    share = percent_text(missed) if missed else "none"
    return f"{text}. {table['n_trials'].sum():,} trials, {share} of them missed."


def _fitted(result: "Fit") -> pd.DataFrame:
    fit = result.fits[0]
    table = fit.estimates.assign(group=result.group.fillna(NO_GROUP))
    return table.dropna(subset=fit.model.free_names)


def _group_differences(result: "Fit") -> pd.DataFrame:
    """One for each quantity and pair of groups: rank tests of later visits are left out."""
    rows = result.effects[result.effects["kind"] == GROUP_DIFFERENCE]
    if result.group.nunique() > _MOST_GROUPS_DRAWN:
        return rows.iloc[:0]
    return rows.drop_duplicates(["parameter", "group", "other_group"])


def _groups_plot(result: "Fit", labels: Mapping[str, str]) -> Plot | None:
    """The focus, and the first of what else the groups differ in."""
    if (effects := _group_differences(result)).empty:
        return None
    fit = result.fits[0]
    found = effects[effects["verdict"] == FOUND].sort_values("p_tail", kind="stable")["parameter"]
    beside = [name for name in found if name not in (fit.model.plane or ())]
    names = list(dict.fromkeys([*fit.model.of_interest[:3], *beside]))[:3]
    estimates = fit.independent.assign(group=result.group)
    caption = "Points are people's own estimates, and boxes show their median and quartiles. "
    if fit.population is not None:
        caption += "The differences come from the hierarchical model, and are filled where found."
    else:
        caption += "The differences come from rank tests, and are filled where found."
        if visit := effects["visit"].iloc[0]:
            estimates = estimates[estimates["visit"] == visit]
            caption += f" This is the visit {visit}."
    if plane := fit.model.plane:
        caption += f" Symbols: {listed(labels_of(fit.model)[name] for name in plane)}."
    people = estimates.groupby(["participant", "group"], sort=False)[names].mean().reset_index()
    draw = partial(figures.groups, people, effects, names, labels)
    return Plot("findings", caption, draw, table=people, defines=names)


def _population(result: "Fit", labels: Mapping[str, str]) -> Blocks:
    fit = result.fits[0]
    if (table := fit.population) is None:
        return
    yield (
        "These come from one hierarchical model of everyone's choices, in which all the parameters "
        "may differ at once."
        + " Slopes are per unit of their covariate."
        * (SLOPE in set(table["kind"]))
    )
    if failed := (table["status"] != OK).sum():
        yield Note(f"{failed} of its {len(table)} terms have not converged. Do not report those.")
    if (effects := _group_differences(result))["parameter"].nunique() > 1:
        spread = table[table["term"] == "spread"].set_index("parameter")["estimate"]
        effects = effects.assign(spread=effects["parameter"].map(spread))
        caption = (
            "Where the groups differ, in SDs of the people within a group, with 95% intervals. A "
            "filled diamond is a difference that holds after allowing for the number of tests."
        )
        draw = partial(figures.differences, effects, labels)
        names = effects["parameter"].unique().tolist()
        yield Plot("differences", caption, draw, table="population", defines=names)
    leading = table["parameter"].isin(people_report.leading(fit.model))
    means = table[leading & (table["kind"] == MEAN)]
    means = means[means["visit"] != ""] if (means["visit"] != "").any() else means
    draw = partial(figures.population, means, labels)
    yield Plot("population", "Means, with 95% intervals.", draw, table="population")
    is_focus = table["parameter"].isin(fit.model.of_interest)
    table = table.assign(verdict=result.effects["verdict"] if result.options.joint else "")
    yield _terms_table(table[is_focus], "What the findings are about.")
    if len(others := table[~is_focus]):
        yield _terms_table(others, "The other parameters.")


def _terms_table(rows: pd.DataFrame, caption: str) -> Table:
    is_comparison = rows["kind"].isin(KINDS) & (rows["kind"] != MEAN)
    shown = rows.assign(
        term=_with_scale(rows),
        p_positive=rows["p_positive"].where(is_comparison),
    )
    columns = ["parameter", "term", "estimate", "low_95", "high_95", "p_positive"]
    if rows.loc[is_comparison, "adjusted_for"].nunique() > 1:
        shown["adjusted_for"] = rows["adjusted_for"].where(is_comparison, "")
        columns.append("adjusted_for")
    elif is_comparison.any():
        caption += f" Comparisons are {adjustment(rows['adjusted_for'][is_comparison].iloc[0])}."
    return Table(
        shown[columns if (rows["status"] == OK).all() else [*columns, "status"]],
        f"{caption} A spread is the SD of people's true values.",
        source="population",
        intervals=_INTERVAL,
        probabilities=["p_positive"],
        marked=is_comparison & (rows["p_tail"] < LEVEL) & (rows["verdict"] != CANNOT_TELL),
        marked_means="the interval excludes 0, before allowing for the number of tests, and "
        "the findings do not doubt it",
    )


def _with_scale(rows: pd.DataFrame) -> pd.Series:
    """Their terms, marked where the numbers are logarithms, which a reliability never is."""
    is_logged = (rows["scale"] == "log10") & (rows["term"] != "reliability")
    return rows["term"].mask(is_logged, rows["term"] + " (log10)")


def _estimates(result: "Fit", labels: Mapping[str, str]) -> Blocks:
    fit = result.fits[0]
    model = fit.model
    fitted = _fitted(result)
    names = quantity_names(model)
    bars = " Bars are 90% intervals." * (fit.method != "map")
    if fit.unpooled is not None:
        yield Note(
            "These estimates are pooled, so each leans toward its group's mean. Testing them again "
            "gives false positives: use unpooled_estimates.csv for tests of your own."
        )
    if model.plane and set(model.plane) <= set(names):
        caption = f"A point for each fit. On the dashed line the two are equal.{bars}"
        draw = partial(figures.plane, fitted, model, labels)
        yield Plot("traces", caption, draw, table="estimates", defines=model.plane)
    if len(fitted) > 1:
        drawn = people_report.leading(model) if model.rivals else names
        draw = partial(figures.ranked, fitted, drawn, model, labels)
        yield Plot(
            "estimates", f"A point for each fit.{bars}", draw, table="estimates", defines=drawn
        )
        quartiles = (
            fitted[names].quantile([0.5, 0.25, 0.75]).T.set_axis(["median", "low", "high"], axis=1)
        )
        yield Table(
            quartiles.rename_axis("parameter").reset_index(),
            "The median estimate, with the quartiles.",
            source="estimates",
            intervals={"median": ("low", "high")},
        )


def _comparison(result: "Fit") -> Blocks:
    table = result.comparison
    evidence = evidence_by_person(table)
    if len(result.fits) > 1 and len(evidence):
        unit = "−BIC / 2" if "bic" in table else "log evidence"
        summary = paired_differences(evidence, evidence.columns[0])
        if "bic" in table:
            complete = table[table.groupby(KEYS)["bic"].transform("count") == len(result.fits)]
            summary = summary.join(complete.groupby("model")[["aic", "bic"]].sum())
        caption = f"Each model's {unit}, summed over people. Higher is better."
        if "lrt_p" in table:
            tests = table.dropna(subset="lrt_p")
            summary["lrt"] = (tests["lrt_p"] < LEVEL).groupby(tests["model"]).sum()
            caption += f" The tests are against {tests['lrt_against'].iloc[0]}."
        yield Table(summary.dropna(axis=1, how="all").reset_index(), caption, source="comparison")
    if result.selection is not None:
        caption = f"How far each model is ahead of {evidence.columns[0]} for each person."
        draw = partial(figures.comparison, evidence, unit)
        yield Plot("comparison", caption, draw, table="comparison")
        caption = "Random-effects selection, which lets people follow different models."
        shown = result.selection.drop(columns="omnibus_risk")
        chances = ["frequency", "exceedance", "protected_exceedance"]
        yield Table(shown, caption, source="selection", probabilities=chances)
    if result.holdout_comparison is not None:
        caption = (
            f"Out of sample: the log probability of the last {result.options.holdout:.0%} of each "
            "visit's choices, from a fit to the earlier ones. Higher is better."
        )
        yield Table(result.holdout_comparison, caption, source="holdout")


def _checks(result: "Fit") -> Blocks:
    source = "their estimates" if result.fits[0].draws is None else "draws from their posterior"
    yield from map(Note, result.task.cautions())
    text = f"The model played the task again in each person's place, with {source}."
    if not result.replayed:
        text = (
            "These are one-step-ahead predictions, each made after the person's real history, with "
            f"{source}. They flatter a model. Playing the task again needs --task, with the same "
            "names for states and options as in the trials."
        )
    yield f"{text} {result.task.checks_explained()}".strip()
    by_group = 1 < result.group.nunique(dropna=False) <= _MOST_GROUPS_DRAWN
    name = "curves_by_group" if by_group else "curves"
    draw = partial(figures.curves, getattr(result, name), result.task.span)
    yield Plot("learning-curves", "People's choices, and the model's.", draw, table=name)
    checks = result.checks_by_group
    spare = ["n", "curve_inside", "passed", *["group"] * (checks["group"].nunique() < 2)]
    yield Table(
        checks.drop(columns=spare),
        "Shares of choices over the whole task.",
        source="checks_by_group",
        terms=people_report.CHECK_TERMS,
        intervals={"predicted": ("low", "high")},
        percent=["observed", "predicted", "low", "high", "share_inside", "gap"],
        marked=~checks["passed"],
        marked_means="the check fails: clearly under two thirds of people are inside, or most of "
        f"the curve is outside its range with a gap over {MAX_GAP:.0%}",
    )


def _sensitivity(result: "Fit") -> Blocks:
    people = result.sensitivity_by_person
    if people is None or people.empty:
        return
    yield "Each parameter's prior was made wider, and then narrower, by reweighting the draws."
    if result.sensitivity is not None and len(result.sensitivity):
        ranges = result.sensitivity.groupby(["parameter", "term"], sort=False).agg(
            lowest=("estimate", "min"), highest=("estimate", "max"), moved=("moved", "any")
        )
        scales = result.effects.set_index(["parameter", "term"])["scale"]
        rows = ranges.join(scales).reset_index()
        shown = rows.assign(term=_with_scale(rows)).drop(columns="scale")
        yield Table(shown, "The findings under those priors.", source="sensitivity")
    ends = people[["lowest", "highest"]].sub(people["estimate"], axis=0).abs().max(axis=1)
    shifts = ends.groupby(people["parameter"], sort=False).agg(typical="median", largest="max")
    caption = "The furthest that any of them moves a person's estimate."
    yield Table(shifts.reset_index(), caption, source="sensitivity_by_person")
