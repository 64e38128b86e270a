"""Fitting models to trials."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from ocdlab import registry
from ocdlab.compute.blocks import Compute, Runner
from ocdlab.compute.processes import end_processes
from ocdlab.core.choices import Choices
from ocdlab.core.errors import InputError
from ocdlab.core.priors import Prior
from ocdlab.core.record import hashed
from ocdlab.core.task import Task
from ocdlab.data.participants import Listing
from ocdlab.data.trials import Reading, Source, load_trials
from ocdlab.fitting.flags import possible_reasons
from ocdlab.registry import ModelOptions
from ocdlab.workflows.fit.analysis import analyse
from ocdlab.workflows.fit.exclusion import Exclusions, ids_among, without
from ocdlab.workflows.fit.likelihood import columns_read_by
from ocdlab.workflows.fit.options import FitOptions, by_name, names
from ocdlab.workflows.fit.result import Fit


class _Options(Reading, Compute, total=False):
    pass


def fit(
    trials: Source,
    model: registry.Models | None = None,
    method: str = "posterior",
    *,
    participants: Listing | None = None,
    task: str | Task | None = None,
    settings: Mapping[str, Any] | None = None,
    free: str | Sequence[str] | None = (),
    priors: Mapping[str, Prior | str] | None = None,
    covariates: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = (),
    exclude: str | Sequence[str] | None = (),
    reuse: str | Path | None = None,
    holdout: float | None = None,
    simulations: int = 0,
    pointwise: bool = False,
    dose_factors: Mapping[str, Any] | None = None,
    seed: int = 0,
    say: Callable[[str], Any] = lambda line: None,
    **options: Unpack[_Options],
) -> Fit:
    """Fit models to each participant's visit, and say what they show.

    Args:
        trials: A file, a folder, a list of those, or a DataFrame.
        model: One or several; by default those of the trials' task. Findings are about the first.
        method: `posterior`, `hierarchical` or `map`.
        participants: A table of groups and covariates, which adds the group analysis.
        task: The task, where it is not recognised from the trials.
        settings: Values for parameters, which are then not estimated, and the task's settings.
        free: Parameters to estimate that are fixed by default.
        priors: By parameter, a prior such as `"gamma(2, 3)"`.
        covariates: The columns of `participants` to relate to the measures; all by default.
        adjust: The columns of `participants` to adjust group differences and slopes for.
        exclude: IDs, or flags such as `"no better than chance"`, of people to leave out.
        reuse: An earlier fit's folder, from which to take the fits of unchanged people.
        holdout: Fit again without this share of last trials, and compare the models on them.
        simulations: How many of the checks' simulations of everyone to save.
        pointwise: Give the draws the log likelihood of each trial, and not of each tenth.
        dose_factors: By drug, mg of imipramine for each mg.
        seed: The same seed gives the same results.
        say: Is called with each line on how the trials were understood.
        **options: Those of `read_trials`, and `workers`, `scheduler` and `checkpoint`.

    Returns:
        The `findings`, `estimates` and other tables, which `save` writes with a report.

    >>> import ocdlab
    >>> trials = ocdlab.simulate("bandit", n=2).trials
    >>> result = fit(trials, "rescorla-wagner")
    >>> result.estimates["status"].tolist()
    ['ok', 'ok']
    """
    given: Any = dict(options)
    runner = Runner(**{name: given.pop(name) for name in Compute.__annotations__ if name in given})
    named = registry.find_models(model) if model else []
    adjust = names("adjust", adjust)
    covariates = None if covariates is None else names("covariates", covariates)
    reading: Any = given | columns_read_by(named)
    everyone = load_trials(trials, participants, covariates, adjust, **reading)
    exclude = names("exclude", exclude)
    data = without(everyone, ids_among(exclude, everyone))
    played = _task(task, data.people)
    models = named or registry.default_models(registry.measuring_task(data.people, played), method)
    values = all_settings = by_name("settings", settings)
    if played is not None:
        played, values = registry.apply_task_settings(played, models, all_settings)

    def task_of(people: Sequence[Choices]) -> Task | None:
        matched = played and played.matched(people)
        return matched and registry.apply_task_settings(matched, models, all_settings)[0]

    set_up = ModelOptions(values, names("free", free), by_name("priors", priors))
    chosen = FitOptions(
        models=registry.configure(models, set_up, data.people),
        task=played,
        method=method,
        reading=given,
        covariates=covariates,
        adjust=adjust,
        exclude=exclude,
        reuse=reuse,
        holdout=holdout,
        simulations=simulations,
        pointwise=pointwise,
        dose_factors=by_name("dose_factors", dose_factors),
        seed=seed,
    )
    excluded = Exclusions.of(exclude, everyone, possible_reasons(chosen.models[0], method))
    inputs = data.inputs | hashed(*registry.model_files(model, task))
    result = analyse(replace(data, inputs=inputs), chosen, excluded, task_of, runner, say)
    end_processes()
    return result


def _task(named: str | Task | None, people: Sequence[Choices]) -> Task | None:
    """The task that was named or is recognised, with the settings that these people played."""
    if named is None:
        recognised = registry.recognised_task(people)
        return recognised and recognised.matched(people)
    task = registry.find_task(named)
    if task.kind != people[0].kind:
        raise InputError(f"These trials cannot be from the task {task.name!r}.")
    return task.matched(people)
