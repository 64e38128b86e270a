"""Planning a study: recovery and power."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from ocdlab import registry
from ocdlab.compute.blocks import Compute, Runner
from ocdlab.compute.processes import end_processes
from ocdlab.core.errors import InputError, require_count, unknown
from ocdlab.core.model import Model
from ocdlab.core.priors import Prior
from ocdlab.core.record import Run
from ocdlab.core.task import MAX_TRIALS, Task
from ocdlab.fitting.cohort import METHODS
from ocdlab.registry import ModelOptions, Models
from ocdlab.workflows.planning.effects import Effect, chosen_effect
from ocdlab.workflows.planning.power import USUAL_SIZES, study_power
from ocdlab.workflows.planning.power_plan import HIERARCHY, RANK_TEST, Plan
from ocdlab.workflows.planning.recovery import study_recovery
from ocdlab.workflows.planning.results import Power, Recovery
from ocdlab.workflows.planning.sample_size import FEWEST
from ocdlab.workflows.planning.setup import MAX_PEOPLE, Setup, Truths, set_up
from ocdlab.workflows.simulate.arguments import counts, require_by_name, require_number


def recover(
    model: Models | None = None,
    *,
    method: str | None = None,
    at: Truths | None = None,
    task: str | Path | Task | None = None,
    n: int = 200,
    trials: int | None = None,
    settings: Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    free: Sequence[str] = (),
    priors: Mapping[str, Prior | str] | None = None,
    seed: int = 0,
    quick: bool = False,
    **compute: Unpack[Compute],
) -> Recovery:
    """Simulate people from each model and fit them with every model.

    Args:
        model: One or several; by default those in the estimates, or those that `fit` compares, or
            at the paper's setting the paper's.
        method: By default "posterior" as in `fit`, but the paper's "map" at the paper's setting.
        at: The true parameters: "paper", "typical", or a fit's estimates (a file or a DataFrame).
            By default "paper" for the paper's models on its task, and otherwise "typical".
        task: A task, its name or its file; by default the model's usual one.
        n: People simulated from each model.
        trials: For each person; by default the task's own number.
        settings: Task settings, and true values as numbers or as text such as "normal(0.5, 0.1)".
        fixed: Parameters that are known, in both the simulation and the fit.
        free: Fixed parameters to estimate too.
        priors: By parameter, as in `fit`.
        seed: The same seed gives the same result.
        quick: 20 people at most, to try the command.
        compute: `workers`, `scheduler` and `checkpoint`, as in `fit`.

    Returns:
        How well each parameter is measured, and the models are told apart.

    Example:
        >>> found = recover("single-trace", n=10, trials=220, workers=1)
        >>> found.recovery.set_index("parameter").loc["nu", "verdict"]
        'measured'
    """
    require_count("n", n, 5, MAX_PEOPLE)
    options = ModelOptions.of(fixed, free, priors)
    setup = set_up(model, task, at, settings, options, _known(method), compare=True)
    method = _method(method, setup)
    if trials is not None:
        require_count("trials", trials, 1, MAX_TRIALS)
        setup = replace(setup, task=setup.task.with_trials(trials))
    n = min(n, 20) if quick else n
    study = study_recovery(setup.populations, setup.task, method, n, seed, Runner(**compute))
    end_processes()
    record = setup.record() | {"trials": setup.task.length(), "method": method, "n": n}
    run = Run("recover", record, seed, setup.inputs, simulated=True, quick=quick)
    return Recovery(run=run, truths=setup.truths(), setup=setup, method=method, n=n, **vars(study))


def power(
    model: str | Model | None = None,
    *,
    difference: Mapping[str, Any] | None = None,
    correlation: Mapping[str, Any] | None = None,
    test: str | Sequence[str] | None = (),
    n: int | Iterable[int] | None = (),
    trials: int | Iterable[int] | None = (),
    ratio: float = 1.0,
    level: float = 0.05,
    method: str | None = None,
    at: Truths = "typical",
    task: str | Path | Task | None = None,
    settings: Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    free: Sequence[str] = (),
    priors: Mapping[str, Prior | str] | None = None,
    pool: int = 500,
    studies: int | None = None,
    seed: int = 0,
    quick: bool = False,
    **compute: Unpack[Compute],
) -> Power:
    """Estimate the power of the analysis that `fit` runs, and the size that a study needs.

    Args:
        model: By default the first in the estimates, or the one that `fit` reports.
        difference: Parameter or contrast -> the affected group's mean less the reference group's.
        correlation: One quantity -> Spearman's correlation of its true values with a covariate.
        test: The measures to test; by default those that the effect names, after any that the
            hierarchy's findings are about.
        n: People in the affected group or, for a correlation, in all.
        trials: Task lengths; by default the task's own and, for rank tests, half and double that.
        ratio: People in the reference group for each one in the affected group.
        level: Of the two-sided test.
        method, at, task, settings, fixed, free, priors, seed, compute: As in `recover`.
        pool: The most people who are simulated and fitted for each length.
        studies: How many are drawn from the pool for rank tests, or fitted whole by the method
            "hierarchical", for each size and length.
        quick: A pool of 40, to try the command.

    Returns:
        The power at each size, and the size for 80%.

    Example:
        >>> plan = {"difference": {"nu": -0.3}, "n": [10, 80], "quick": True}
        >>> found = power("single-trace", method="map", workers=1, **plan)
        >>> (found.power["power"] > 0.5).tolist()
        [False, True]
    """
    require_number("level", level, 0, 1)
    require_number("ratio", ratio, 0, MAX_PEOPLE)
    require_by_name(difference=difference, correlation=correlation)
    options = ModelOptions.of(fixed, free, priors)
    setup = set_up(model, task, at, settings, options, _known(method), compare=False)
    setup = replace(setup, populations=setup.populations[:1])  # estimates may hold several models
    population = setup.populations[0]
    method = _method(method, setup)
    whole = method == "hierarchical"
    joint = registry.uses_hierarchy(population.model, method)
    effect = chosen_effect(population, difference, correlation, ratio)
    sizes = _sizes(n, effect, whole, quick)
    studies = (100 if whole else 2000) if studies is None else studies
    require_count("pool", pool, 30, MAX_PEOPLE)
    require_count("studies", studies, 1 if whole else 200, 100_000)
    if quick:
        pool = min(pool, 40)
        studies = min(studies, 2 if whole else 500)
    focus = population.model.of_interest if joint and population.model.focus else []
    named = [test] if isinstance(test, str) else list(test or [])
    plan = Plan(
        population=population,
        effect=effect,
        measures=list(dict.fromkeys(named or [*focus, *effect.names])),
        tasks=_tasks(setup.task, counts("trials", trials, 1, MAX_TRIALS), not (quick or joint)),
        sizes=sizes,
        method=method,
        test=HIERARCHY if joint else RANK_TEST,
        whole=whole,
        level=level,
        pool=MAX_PEOPLE if whole else pool,  # whole studies draw only true values from it
        studies=studies,
        seed=seed,
    )
    tables = study_power(plan, Runner(**compute))
    end_processes()
    example = not (difference or correlation)
    record = setup.record() | {"effect": str(effect), "example": example}
    record |= {"difference": difference, "correlation": correlation, "ratio": ratio}
    record |= {"test": plan.measures, "n": sizes, "trials": list(plan.tasks), "method": method}
    record |= {"analysis": plan.test, "level": level, "pool": plan.pool, "studies": studies}
    run = Run("power", record, seed, setup.inputs, simulated=True, quick=quick)
    return Power(run=run, setup=setup, plan=plan, example=example, **tables._asdict())


def _known(method: str | None) -> str:
    if method is not None and method not in METHODS:
        raise unknown("method", method, METHODS)
    return method or "posterior"


def _method(method: str | None, setup: Setup) -> str:
    return method or ("map" if setup.at == "paper" else "posterior")


def _sizes(n: int | Iterable[int] | None, effect: Effect, whole: bool, quick: bool) -> list[int]:
    usual = ([FEWEST] if quick else [20, 40]) if whole else list(USUAL_SIZES)
    sizes = counts("n", n, FEWEST, MAX_PEOPLE) or usual
    for size in sizes:
        if others := effect.participants(size) - size:
            require_count("n × ratio", others, FEWEST, MAX_PEOPLE)
    return sizes


def _tasks(task: Task, trials: list[int], vary: bool) -> dict[int, Task]:
    """By their true length: a task may round the one that is asked for to whole blocks."""
    own = task.length()
    tasks = [task if count == own else task.with_trials(count) for count in trials or [own]]
    for count in (own // 2, 2 * own) if vary and not trials else ():
        with contextlib.suppress(InputError):  # not every task has that length
            tasks.append(task.with_trials(count))
    return dict(sorted({each.length(): each for each in tasks}.items()))
