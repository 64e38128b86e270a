"""The steps of a fit, from the trials that were read to its findings."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ocdlab.compute.blocks import Runner
from ocdlab.core.choices import Choices
from ocdlab.core.errors import unknown
from ocdlab.core.model import Model
from ocdlab.core.record import Run
from ocdlab.core.task import Task
from ocdlab.data.trials import Dataset
from ocdlab.fitting import flags as flagging
from ocdlab.fitting.cohort import fit_models
from ocdlab.fitting.comparison import by_person, compare, evidence_by_person, population_selection
from ocdlab.fitting.estimates import CohortFit
from ocdlab.fitting.findings import Additions, AddsToFits, Finding, Study
from ocdlab.fitting.hierarchy.predictors import NO_GROUP, Predictors
from ocdlab.workflows.fit import effects, exclusion, findings, holdout, population, sensitivity
from ocdlab.workflows.fit.doubts import doubts
from ocdlab.workflows.fit.options import FitOptions
from ocdlab.workflows.fit.population import Population
from ocdlab.workflows.fit.predictive import Predictions, predictive_checks
from ocdlab.workflows.fit.result import Fit
from ocdlab.workflows.fit.reuse import among, earlier_fits
from ocdlab.workflows.fit.statements import Narrator
from ocdlab.workflows.groups.roster import EVERYONE, Roster, roster
from ocdlab.workflows.measures import keys_of
from ocdlab.workflows.terms import model_terms

if TYPE_CHECKING:
    from ocdlab.workflows.groups.analysis import GroupAnalysis

Say = Callable[[str], Any]


@dataclass(frozen=True, eq=False)
class _Cohort:
    """Who is analysed. `notes` say how the participants table was understood."""

    data: Dataset
    roster: Roster | None
    predictors: Predictors
    notes: list[str]

    @classmethod
    def of(cls, data: Dataset, options: FitOptions) -> "_Cohort":
        listed = None
        if data.participants is not None:
            keys = keys_of(data.people)
            listed = roster(keys, data.participants, options.models[0], options.dose_factors)
        for name in options.adjust:
            if listed and name not in listed.covariates:
                raise unknown("covariate to adjust for:", name, listed.covariates)
        predictors, notes = population.predictors_for(data.people, listed, options)
        summary = listed.summary if listed else []
        return cls(data, listed, predictors, summary + (notes if options.joint else []))

    @property
    def group(self) -> pd.Series:
        if self.roster is None:
            return pd.Series(EVERYONE, range(len(self.data.people)))
        return self.roster.group


@dataclass(frozen=True, eq=False)
class _Fitted:
    """Each person's fits, and the first model's checks."""

    cohort: _Cohort
    fits: list[CohortFit]
    predictions: Predictions

    def flags(self) -> pd.DataFrame:
        people = self.cohort.data.people
        return flagging.flags(self.fits[0], people, self.predictions.misfits(keys_of(people)))


def analyse(
    data: Dataset,
    options: FitOptions,
    asked: exclusion.Exclusions,
    task_of: Callable[[Sequence[Choices]], Task | None],
    runner: Runner,
    say: Say,
) -> Fit:
    """`data` is already without the people whom `asked` names by ID.

    task_of: the task, with the settings that some of the people played.
    """
    excluded = {exclusion.BY_ID: asked.ids} if asked.ids else {}
    cohort = _Cohort.of(data, options)
    for line in [*data.summary, *cohort.notes, *_statements(excluded)]:
        say(line)
    fitted = _fit(cohort, options, runner, say)
    if flagged := asked.flagged(fitted.flags()):
        for line in _statements(flagged):
            say(line)
        if ids := {each for group in flagged.values() for each in group}:
            data = exclusion.without(data, ids)
            options = replace(options, task=task_of(data.people))
            fitted = _among(fitted, _Cohort.of(data, options), options, runner)
    return _concluded(fitted, options, _statements(excluded | flagged), runner)


def _statements(excluded: dict[str, list[str]]) -> list[str]:
    return [exclusion.statement(reason, ids) for reason, ids in excluded.items()]


def _fit(cohort: _Cohort, options: FitOptions, runner: Runner, say: Say) -> _Fitted:
    people = cohort.data.people
    earlier = earlier_fits(people, options)
    for line in earlier.notes:
        say(line)
    fits = earlier.completed(people, functools.partial(_fit_models, cohort, options, runner))
    predictions = predictive_checks(fits[0], people, options.task, options.seed, runner)
    return _Fitted(cohort, fits, predictions)


def _fit_models(
    cohort: _Cohort,
    options: FitOptions,
    runner: Runner,
    people: Sequence[Choices],
    models: Sequence[Model],
) -> list[CohortFit]:
    return fit_models(
        people, models, options.method, seed=options.seed, runner=runner, design=cohort.predictors
    )


def _among(fitted: _Fitted, cohort: _Cohort, options: FitOptions, runner: Runner) -> _Fitted:
    """The checks are made again, since those who left had a part in the task's settings."""
    if options.method == "hierarchical":  # and in everyone's estimates
        return _fit(cohort, options, runner, say=lambda line: None)
    people = cohort.data.people
    ids = {each.participant for each in people}
    kept = np.array([each.participant in ids for each in fitted.cohort.data.people])
    fits = [among(each, kept) for each in fitted.fits]
    predictions = predictive_checks(fits[0], people, options.task, options.seed, runner)
    return _Fitted(cohort, fits, predictions)


def _concluded(fitted: _Fitted, options: FitOptions, excluded: list[str], runner: Runner) -> Fit:
    cohort = fitted.cohort
    data = cohort.data
    people = data.people
    population_of = _populations(fitted, options, runner)
    pooled = options.models if options.method == "hierarchical" else options.models[: options.joint]
    fits = [
        population.with_population(each, population_of(each.model))
        if each.model in pooled
        else each
        for each in fitted.fits
    ]
    first = fits[0]
    joint = population_of(first.model) if options.joint else None
    groups = _groups(cohort, first, options, runner)
    curves_by_group, checks_by_group = fitted.predictions.by_group(cohort.group.fillna(NO_GROUP))
    comparison = compare(fits, people[0].steps)
    held_out = _held_out(cohort, options, runner)
    if joint is None:
        found = effects.from_estimates(first, cohort.group, None if options.joint else groups)
    else:
        found = effects.from_hierarchy(joint.table, first.model)
    result = Fit(
        run=Run("fit", options.record(), options.seed, data.inputs, data.simulated),
        estimates=pd.concat([each.estimates for each in fits], ignore_index=True),
        findings=findings.table([]),
        comparison=comparison,
        selection=population_selection(comparison),
        flags=fitted.flags(),
        curves=fitted.predictions.curves,
        checks=fitted.predictions.checks,
        curves_by_group=curves_by_group,
        checks_by_group=checks_by_group,
        holdout=held_out,
        holdout_comparison=None if held_out is None else holdout.held_out_comparison(held_out),
        sensitivity=None if joint is None else sensitivity.of_effects(joint, found, first.model),
        sensitivity_by_person=sensitivity.of_people(first, people, runner),
        reliability=_reliability(people, first, options),
        groups=groups,
        fits=fits,
        effects=found,
        additions=_additions(fitted, fits, options, population_of),
        data=data,
        group=cohort.group,
        options=options,
        predictions=fitted.predictions,
        understood=[*data.summary, *cohort.notes],
        excluded=excluded,
    )
    narrator = _narrator(result, cohort)
    said = findings.table(list(_findings(result, narrator)))
    return replace(result, findings=said, effects=narrator.qualified(found))


def _populations(
    fitted: _Fitted, options: FitOptions, runner: Runner
) -> Callable[[Model], Population | None]:
    cohort = fitted.cohort

    @functools.cache
    def found(model: Model) -> Population | None:
        for each in fitted.fits:
            if each.model is model and each.population is not None:
                return population.sampled_population(each, cohort.predictors)
        people = cohort.data.people
        return population.approximate_population(
            people, model, cohort.predictors, options.seed, runner
        )

    def population_of(model: Model) -> Population | None:
        """A model that is set up like one of the fitted ones shares its population."""
        alike = (m for m in options.models if (m.name, m.record()) == (model.name, model.record()))
        return found(next(alike, model))

    return population_of


def _groups(
    cohort: _Cohort, first: CohortFit, options: FitOptions, runner: Runner
) -> "GroupAnalysis | None":
    """Rank tests of estimates would hand a difference in the rivals back to the focus."""
    data = cohort.data
    if data.participants is None:
        return None
    from ocdlab.workflows.groups.analysis import analyse_groups

    return analyse_groups(
        data.people,
        first.independent,
        data.participants,
        first.model,
        options.task,
        trials=data.table,
        dose_factors=options.dose_factors,
        adjust=options.adjust,
        test_estimates=not (options.joint and first.model.rivals),
        seed=options.seed,
        runner=runner,
    )


def _held_out(cohort: _Cohort, options: FitOptions, runner: Runner) -> pd.DataFrame | None:
    if options.holdout is None:
        return None
    fit = functools.partial(_fit_models, cohort, options, runner, models=options.models)
    return holdout.held_out_scores(cohort.data.people, options.holdout, fit)


def _reliability(
    people: Sequence[Choices], first: CohortFit, options: FitOptions
) -> pd.DataFrame | None:
    if not first.estimates["participant"].duplicated().any():
        return None
    from ocdlab.workflows.fit.reliability import reliability

    return reliability(people, first.independent, first.model, options.task, first.population)


def _additions(
    fitted: _Fitted,
    fits: list[CohortFit],
    options: FitOptions,
    population_of: Callable[[Model], Population | None],
) -> list[Additions]:
    def table(model: Model) -> pd.DataFrame | None:
        found = population_of(model)
        return None if found is None else found.table

    cohort = fitted.cohort
    group = None if cohort.roster is None else cohort.roster.group
    study = Study(cohort.data.people, fits, group, fitted.predictions.checks, table)
    task: object = options.task
    hooks = [task.additions if isinstance(task, AddsToFits) else None, fits[0].model.additions]
    return [hook(study) for hook in hooks if hook]


def _narrator(result: Fit, cohort: _Cohort) -> Narrator:
    first = result.fits[0]
    model = first.model
    labels = findings.in_sentences(result.groups.terms if result.groups else model_terms(model))
    evidence = evidence_by_person(result.comparison)
    reasons = doubts(result.fits, evidence, result.checks_by_group, labels)
    has_covariates = cohort.roster is not None and not cohort.roster.covariates.columns.empty
    return Narrator(model, labels, reasons, first.population is not None, has_covariates)


def _findings(result: Fit, narrator: Narrator) -> Iterator[Finding]:
    first = result.fits[0]
    model = first.model
    reasons = narrator.doubts
    evidence = evidence_by_person(result.comparison)
    yield from findings.unanswered(first, result.group, result.effects, reasons)
    yield from narrator.findings(result.effects)
    if result.groups:
        yield from narrator.on_behaviour(effects.of_behaviour(result.groups))
    if result.groups and result.groups.imbalance:
        yield Finding(
            "confounding", ", ".join(result.groups.differing), "", result.groups.imbalance
        )
    for each in result.additions:
        yield from each.findings
    yield from findings.on_comparison(result.fits, evidence)
    if result.holdout is not None:
        yield from findings.on_holdout(result.fits, by_person(result.holdout, "log_score"))
    yield from findings.on_checks(model, result.checks_by_group, result.replayed)
    yield from findings.on_convergence(result.fits)
    yield from findings.on_sensitivity(model, result.sensitivity, reasons)
    yield from findings.on_method(model, result.options.joint)
