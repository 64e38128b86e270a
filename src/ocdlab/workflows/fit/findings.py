"""What a fit found, in the order in which a reader asks."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from ocdlab.core.model import Model
from ocdlab.fitting.comparison import paired_differences
from ocdlab.fitting.estimates import OK, CohortFit
from ocdlab.fitting.findings import CANNOT_TELL, FOUND, NOT_FOUND, Finding, summarised
from ocdlab.fitting.hierarchy.predictors import GROUP_DIFFERENCE, MEAN
from ocdlab.report.wording import Term, counted, interval_text, listed
from ocdlab.workflows.fit.doubts import is_clear, speaks_for
from ocdlab.workflows.fit.statements import TOPICS, capitalised
from ocdlab.workflows.terms import model_terms

COLUMNS = ["topic", "measure", "verdict", "estimate", "low", "high", "statement"]
PASSED = "passed"
FAILED = "failed"


def table(findings: Sequence[Finding]) -> pd.DataFrame:
    return pd.DataFrame(findings, columns=Finding._fields)[COLUMNS]


def labels_of(model: Model) -> dict[str, str]:
    """Each quantity's name within a sentence."""
    return in_sentences(model_terms(model))


def in_sentences(terms: Mapping[str, Term]) -> dict[str, str]:
    """Labels without their capital."""
    labels = {name: each.label for name, each in terms.items()}
    return {
        name: label[0].lower() + label[1:] if label[:2].istitle() else label
        for name, label in labels.items()
    }


def unanswered(
    fit: CohortFit, group: pd.Series, effects: pd.DataFrame, doubts: Mapping[str, str]
) -> Iterator[Finding]:
    """For questions that have no effect to answer them, as there are too few people."""
    model = fit.model
    labels = labels_of(model)
    compared = set(effects.loc[effects["kind"] == GROUP_DIFFERENCE, "parameter"])
    for name in model.of_interest:
        if group.nunique() > 1 and name not in compared:
            reason = doubts[name] or "the groups are too small or too many to compare"
            statement = f"Cannot tell whether the groups differ in {labels[name]}, as {reason}."
            yield Finding(GROUP_DIFFERENCE, name, CANNOT_TELL, statement)
    if len(fit.estimates) == 1:
        yield from _one_person(fit, labels, doubts)
    elif MEAN not in effects["kind"].to_numpy():
        for name in model.of_interest:
            values = fit.estimates[name]
            statement = (
                f"There are too few people for a claim about the cohort. Estimates of "
                f"{labels[name]} run from {values.min():.2g} to {values.max():.2g}."
            )
            yield Finding(TOPICS[MEAN], name, CANNOT_TELL, statement)


def _one_person(
    fit: CohortFit, labels: Mapping[str, str], doubts: Mapping[str, str]
) -> Iterator[Finding]:
    for name in fit.model.of_interest:
        if fit.draws is None:
            value = fit.estimates[name][0]
            statement = f"{capitalised(labels[name])} is {value:.2g}. A MAP fit has no interval."
            yield Finding("person", name, "", statement, value)
            continue
        summary = summarised(fit.model.quantities(fit.draws.astype(float))[name][..., None])
        estimate, low, high = (summary[end][0] for end in ("estimate", "low_95", "high_95"))
        verdict = ""
        if name in fit.model.contrasts:
            verdict = NOT_FOUND if low <= 0 <= high else FOUND
        size = interval_text(estimate, low, high, "95%")
        statement = f"{capitalised(labels[name])} is {size}."
        if doubts[name]:
            verdict = CANNOT_TELL
            statement = (
                f"Cannot tell {labels[name]}, as {doubts[name]}. At face value it is {size}."
            )
        yield Finding("person", name, verdict, statement, estimate, low, high)


def on_method(model: Model, joint: bool) -> Iterator[Finding]:
    if model.unadjusted:
        yield Finding(
            "caution",
            model.name,
            "",
            f"The model {model.name} is its paper's own, and unadjusted: ordinary habits of choice "
            "can pass for its effects. Check them with the default fit, which allows for those.",
        )
    elif not joint:
        statement = "Each person's MAP estimates are taken as exact here, so a difference in one "
        statement += "parameter can show in another. The default method allows for that."
        yield Finding("caution", model.name, "", statement)


def on_comparison(fits: Sequence[CohortFit], evidence: pd.DataFrame) -> Iterator[Finding]:
    if len(fits) < 2 or evidence.empty:
        return
    unit = "log units of evidence" + " (−BIC / 2)" * (fits[0].method == "map")
    yield _winner("model comparison", fits, evidence, "explains the choices best", unit)


def on_holdout(fits: Sequence[CohortFit], scores: pd.DataFrame) -> Iterator[Finding]:
    if len(fits) > 1 and len(scores):
        yield _winner(
            "held-out comparison", fits, scores, "predicts later trials best", "log units"
        )


def _winner(
    topic: str, fits: Sequence[CohortFit], scores: pd.DataFrame, wins: str, unit: str
) -> Finding:
    """The best model against the first or, if that is the best, against the next."""
    models = {each.model.name: each.model for each in fits}
    first = fits[0].model
    best, second = scores.sum().sort_values(ascending=False, kind="stable").index[:2]
    other = second if best == first.name else first.name
    lead, error, best_for = paired_differences(scores, other).loc[
        best, ["difference", "standard_error", "best_for"]
    ]
    statement = f"The model {best} {wins}, {lead:,.1f} {unit} ahead of {other}"
    if len(scores) > 1:
        statement += f" (standard error {error:,.1f}). It is best for {best_for:.0f} of "
        statement += f"{len(scores):,} people"
    statement += "."
    if not is_clear(lead, error):
        statement += " That lead could be chance."
    elif best != first.name and all(speaks_for(first, models[best], q) for q in first.of_interest):
        statement += f" It is a simpler form of {first.name}, whose estimates still hold."
    return Finding(topic, best, "", statement, lead, lead - 1.96 * error, lead + 1.96 * error)


def on_checks(model: Model, checks: pd.DataFrame, replayed: bool) -> Iterator[Finding]:
    """`checks` are by group."""
    if checks.empty:
        return
    several = checks["group"].nunique() > 1
    how = "" if replayed else ", one step ahead"
    failed = checks[~checks["passed"]]
    if failed.empty:
        statement = (
            f"The model {model.name} reproduces the behaviour{' in each group' * several}: it "
            f"passes {counted(checks['measure'].nunique(), 'check')}{how}."
        )
        yield Finding("model check", model.name, PASSED, statement)
    for group, rows in failed.groupby("group", sort=False):
        worst = rows.loc[rows["gap"].idxmax()]
        statement = (
            f"The model {model.name} does not reproduce the behaviour{f' in {group}' * several}"
            f"{how}. It fails on {listed(f'“{name}”' for name in rows['measure'])}. "
            f"{'There' if len(rows) == 1 else 'On the worst'}, it misses the learning curve by "
            f"{100 * worst['gap']:.0f} percentage points on average, and its 90% range holds "
            f"{worst['share_inside']:.0%} of people."
        )
        yield Finding("model check", model.name, FAILED, statement)


def on_convergence(fits: Sequence[CohortFit]) -> Iterator[Finding]:
    for fit in fits:
        if count := (fit.estimates["status"] != OK).sum():
            statement = (
                f"{count:,} of {counted(len(fit.estimates), 'fit')} of {fit.model.name} failed or "
                "have not converged. See their status, and do not report them."
            )
            yield Finding("convergence", fit.model.name, "", statement)


def on_sensitivity(
    model: Model, effects: pd.DataFrame | None, doubts: Mapping[str, str]
) -> Iterator[Finding]:
    """`effects` are the findings' under other priors."""
    if effects is None:
        return
    effects = effects[(effects["verdict"] != "") & (effects["parameter"].map(doubts) == "")]
    if effects.empty:
        return
    labels = labels_of(model)
    moved = effects[effects["moved"]].drop_duplicates(["parameter", "term"])
    statement = "No verdict changes when any one prior is made wider or narrower."
    if len(moved):
        changed = [f"{labels[row.parameter]} ({row.term})" for row in moved.itertuples()]
        statement = f"A wider or narrower prior changes the verdict on {listed(changed)}."
    yield Finding("prior sensitivity", ", ".join(moved["parameter"].unique()), "", statement)
