"""Power of the group analysis's rank tests, for methods that fit each person separately.

A person's estimate does not depend on who else takes part. So a pool of people is simulated and
fitted once for each task length, and studies of any size are drawn from it. For a difference,
each person plays twice with the same luck, with and without the effect, which measures the effect
on the estimates more precisely than two pools would. A study still draws its two groups
independently.

The pool is itself a sample. Its share of the Monte Carlo error is found by bootstrapping it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ocdlab.compute.blocks import Runner
from ocdlab.core.arrays import Arrays, Floats
from ocdlab.core.errors import InputError
from ocdlab.core.seeds import generator
from ocdlab.core.task import Task
from ocdlab.fitting.cohort import fit_cohort
from ocdlab.stats.correlation import spearman_p
from ocdlab.stats.two_sample import brunner_munzel_p
from ocdlab.workflows.measures import performance, quantity_names
from ocdlab.workflows.planning.effects import Correlation, Effect
from ocdlab.workflows.planning.power_plan import Plan, normal_power, rates
from ocdlab.workflows.planning.recovery import true_quantities
from ocdlab.workflows.simulate.cohort import simulate_cohort

_BOOTSTRAPS = 100
_VALUES_PER_BATCH = 200_000


class CurvePoint(NamedTuple):
    """One point of a power curve. `pool` has a row per person: their value, and then their value
    when affected (for a difference) or their true standing (for a correlation).
    """

    effect: Effect
    pool: Floats
    n: int
    level: float
    studies: int

    def rejection_rate(self, rng: np.random.Generator) -> float:
        batch = max(_VALUES_PER_BATCH // self.effect.participants(self.n), 1)
        counts = np.diff([*range(0, self.studies, batch), self.studies])
        return float(np.mean(np.concatenate([self._p(each, rng) for each in counts]) < self.level))

    def without_effect(self) -> "CurvePoint":
        if isinstance(self.effect, Correlation):
            return self._replace(effect=replace(self.effect, rho=0))
        return self._replace(pool=self.pool[:, [0, 0]])

    def expected_z(self) -> float:
        """Roughly, the test's mean statistic: from the ranks' correlation with the predictor."""
        if isinstance(self.effect, Correlation):
            values, predictor = self.pool.T
            scale = self.effect.rho
        else:
            values = self.pool.ravel()
            predictor = np.tile([0, 1], len(self.pool))
            scale = 1.0
        if not (np.ptp(values) and np.ptp(predictor)):
            return 0.0
        r = scale * np.corrcoef(stats.rankdata(values), predictor)[0, 1]
        size = self.effect.information(self.n) / predictor.var()
        return r * np.sqrt(size / max(1 - r**2, 1e-9))

    def _p(self, studies: int, rng: np.random.Generator) -> Floats:
        people = rng.choice(self.pool, (studies, self.n))
        if isinstance(self.effect, Correlation):
            noise = rng.standard_normal((studies, self.n))
            return spearman_p(self.effect.covariate(people[..., 1], noise), people[..., 0])
        reference = rng.choice(self.pool[:, 0], (studies, self.effect.reference_size(self.n)))
        return brunner_munzel_p(reference, people[..., 1])


def rank_test_power(plan: Plan, runner: Runner) -> pd.DataFrame:
    truths = plan.truths()
    rows = []
    points = []
    true = true_quantities(plan.population.model, truths[0])
    for trials, task in plan.tasks.items():
        measured = [_measured(plan, task, truth, runner) for truth in truths]
        for name in plan.measures:
            recovery = _rank_correlation(true.get(name), measured[0][name])
            rows += [plan.labels(name, trials, n) | {"recovery": recovery} for n in plan.sizes]
            points += _curve(plan, name, measured, true)
    found = runner.map(partial(_rates, plan.seed), points, "Drawing studies")
    table = pd.DataFrame(rows).join(pd.DataFrame(found).astype(float))
    return table.assign(recovery=table.pop("recovery"))


def power_without_error(plan: Plan, runner: Runner) -> pd.DataFrame:
    """By measure and n, the power of the rank test on the true parameters."""
    plan = replace(plan, studies=max(plan.studies, 500))  # the hierarchy can afford far fewer
    true = [true_quantities(plan.population.model, each) for each in plan.truths()]
    names = [name for name in plan.measures if name in true[0]]
    points = [point for name in names for point in _curve(plan, name, true, true[0])]
    found = runner.map(partial(_power_alone, plan.seed), points)
    table = pd.MultiIndex.from_product([names, plan.sizes], names=["measure", "n"]).to_frame(False)
    return table.assign(power_without_error=np.array([each["power"] for each in found], float))


def _measured(plan: Plan, task: Task, truth: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    model = plan.population.model
    people = simulate_cohort(model, task, truth, plan.seed)
    scores = performance(people, task)
    if set(plan.measures) <= set(scores):
        return scores
    # Narrow peaks take most of a MAP fit's time, and move too few people to change a rank test.
    fit = fit_cohort(
        people, model, plan.method, seed=plan.seed, runner=runner, progress=True, narrow_peaks=False
    )
    return fit.estimates[quantity_names(model)].join(scores)


def _curve(
    plan: Plan, name: str, values: Sequence[pd.DataFrame], true: pd.DataFrame
) -> list[CurvePoint]:
    second = plan.effect.scores(true) if isinstance(plan.effect, Correlation) else values[1][name]
    pool = np.column_stack([values[0][name], second])
    pool = pool[~np.isnan(pool).any(axis=1)]
    if len(pool) < 0.9 * plan.pool:
        raise InputError(
            f"Only {len(pool)} of {plan.pool} simulated people got a value of {name}. Give them "
            "more trials, or fewer misses."
        )
    return [CurvePoint(plan.effect, pool, n, plan.level, plan.studies) for n in plan.sizes]


def _rank_correlation(true: pd.Series | None, estimated: pd.Series) -> float:
    if true is None or min(true.nunique(), estimated.nunique()) < 2:
        return np.nan
    return true.corr(estimated, method="spearman")


def _rates(seed: int, point: CurvePoint) -> Arrays:
    rng = generator(seed, "studies", point.n)
    power = point.rejection_rate(rng)
    false_positives = point.without_effect().rejection_rate(rng)
    found = rates(power, false_positives, point.studies, _pool_variance(point, rng))
    return {name: np.array(value) for name, value in found.items()}


def _pool_variance(point: CurvePoint, rng: np.random.Generator) -> float:
    """How the normal approximation to the power varies between resampled pools."""
    pools = (rng.choice(point.pool, len(point.pool)) for _ in range(_BOOTSTRAPS))
    shifts = np.array([point._replace(pool=pool).expected_z() for pool in pools])
    return float(np.var(normal_power(shifts, point.level)))


def _power_alone(seed: int, point: CurvePoint) -> Arrays:
    return {"power": np.array(point.rejection_rate(generator(seed, "studies", point.n)))}
