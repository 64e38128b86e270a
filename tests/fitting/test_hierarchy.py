import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, special, stats
from toy_models import observing, toy

from ocdlab.compute.blocks import SERIAL
from ocdlab.compute.lanes import WIDTH
from ocdlab.core.errors import InputError
from ocdlab.fitting.cohort import fit_cohort, fit_population
from ocdlab.fitting.hierarchy import chains
from ocdlab.fitting.hierarchy import sampler as hierarchy
from ocdlab.fitting.hierarchy.approximation import Approximation, Sites
from ocdlab.fitting.hierarchy.non_centring import NonCentring
from ocdlab.fitting.hierarchy.predictors import design

NORMAL = toy(lambda y, a: -2 * (y[0] - a) ** 2, a="normal(0, 1)")  # measured with an SD of 0.5
SPREADS = np.arange(0.02, 3, 0.04)


def pooled(people, model, predictors=None):
    fit = fit_cohort(people, model, "hierarchical", seed=0, runner=SERIAL, design=predictors)
    return fit, dict(
        zip(fit.population["term"], np.moveaxis(fit.population_draws, -1, 0), strict=True)
    )


def agrees(draws, mean, sd):
    """To four standard errors at the least effective sample size that is accepted."""
    return abs(draws.mean() - mean) < 0.2 * sd and abs(draws.std() / sd - 1) < 0.15


def moments(values, weights):
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights) ** 0.5


@pytest.mark.parametrize("visits", [1, 2])
def test_a_normal_model_agrees_with_quadrature(visits):
    rng, who = np.random.default_rng(visits), np.arange(12).repeat(visits)
    patient = who < 5
    y = patient + rng.normal(0, 0.7, 12)[who] + rng.normal(0, 0.6, len(who))
    people = [observing(value, f"P{who[row]}", str(row)) for row, value in enumerate(y)]
    predictors = design(pd.Series(who), pd.Series(np.where(patient, "OCD", "control")))
    fit, terms = pooled(people, NORMAL, predictors)

    sign, rows = np.where(patient, 0.5, -0.5), []  # the difference has the prior SD 0.7 sqrt(2)
    for between, within in itertools.product(SPREADS, SPREADS if visits > 1 else [0]):
        covariance = 1 + 0.98 * np.outer(sign, sign) + between**2 * (who[:, None] == who)
        precision = np.linalg.inv(covariance + (within**2 + 0.25) * np.eye(len(y)))
        weight = np.exp(-(y @ precision @ y + between**2 + within**2) / 2)
        weight *= np.linalg.det(precision) ** 0.5
        difference = 0.98 * sign @ precision @ y, 0.98 - 0.98**2 * sign @ precision @ sign
        rows.append((weight, between, within, *difference))
    weight, between, within, difference, variance = np.transpose(rows)
    mean, sd = moments(difference, weight)
    assert agrees(
        terms["OCD - control"], mean, np.hypot(sd, np.average(variance, weights=weight) ** 0.5)
    )
    assert agrees(terms["spread"], *moments(between, weight))
    assert visits == 1 or agrees(terms["spread between visits"], *moments(within, weight))
    assert {*fit.estimates["status"], *fit.population["status"]} == {"ok"}
    assert fit.independent["a"].to_numpy() == pytest.approx(0.8 * y, abs=0.06)
    table, draws = fit_population(people, NORMAL, predictors, seed=0, runner=SERIAL)
    fast = draws[..., table["term"].tolist().index("OCD - control")]
    assert agrees(fast, terms["OCD - control"].mean(), terms["OCD - control"].std())


def test_the_fast_hierarchy_agrees_with_the_sampler_on_curved_correlated_likelihoods():
    rng = np.random.default_rng(0)
    a = rng.normal(0.5, 0.6, 40)
    b = 0.8 * a + rng.normal(0, 0.3, 40)
    seen = np.c_[rng.poisson(3 * np.exp(a)), rng.binomial(20, special.expit(b))]
    people = [
        replace(observing(0, f"P{row}"), outcome=np.resize(each, 12).astype(float))
        for row, each in enumerate(seen)
    ]

    def counts(y, a, b):
        return y[0] * a - 3 * np.exp(a) + y[1] * b - 20 * np.logaddexp(0, b)

    model = toy(counts, a="normal(0, 1)", b="normal(0, 1)")
    exact, _ = pooled(people, model)
    table, fast = fit_population(people, model, seed=0, runner=SERIAL)
    for row in np.flatnonzero(table["term"] != "log prior"):
        draws = exact.population_draws[..., row]
        assert agrees(fast[..., row], draws.mean(), draws.std()), table.iloc[row]
    # Each parameter borrows from the other: pooled estimates of b rise with the count for a.
    slopes = np.linalg.lstsq(np.c_[np.ones(40), stats.zscore(seen)], exact.estimates["b"])[0]
    assert slopes[1] > 0.08


@pytest.mark.parametrize("visits", [[1, 1, 1, 1], [2, 1, 3, 2]])
def test_the_approximation_is_the_dense_normal_density_under_its_priors(visits):
    rng, who, k = np.random.default_rng(0), np.arange(4).repeat(visits), 3
    x, seen = rng.normal(size=(len(who), 2)), rng.normal(size=(len(who), k))
    noise = stats.wishart.rvs(5, np.eye(k) / 5, len(who), rng)
    precisions = np.linalg.inv(noise)
    sites = Sites(precisions, np.einsum("vij,vj->vi", precisions, seen))
    approximation = Approximation(x, np.cumsum([0, *visits]), sites)
    layout = approximation.layout

    def covariances(population):
        factors = layout.unpacked(population[None])[1][0]
        return factors @ factors.swapaxes(1, 2)

    def sds_and_correlations(population):
        sds = np.sqrt(np.diagonal(covariances(population), 0, 1, 2))
        return sds, covariances(population) / sds[:, None] / sds[..., None]

    def natural(population):
        sds, correlations = sds_and_correlations(population)
        return np.r_[
            population[: 2 * k], sds.ravel(), correlations[:, *np.triu_indices(k, 1)].ravel()
        ]

    def literal(population):
        coefficients, levels = population[: 2 * k].reshape(2, k), covariances(population)
        total = linalg.block_diag(*(noise + levels[-1]))
        total += np.kron(who[:, None] == who, levels[0]) * (len(levels) - 1)
        sds, correlations = sds_and_correlations(population)
        return (
            stats.multivariate_normal.logpdf(seen.ravel(), (x @ coefficients).ravel(), total)
            - ((coefficients**2).sum() + (sds**2).sum()) / 2
            + np.linalg.slogdet(correlations)[1].sum()  # LKJ(2)
            + np.linalg.slogdet(optimize.approx_fprime(population, natural, 1e-7))[1]
        )

    populations = layout.start() + 0.2 * rng.normal(size=(WIDTH, len(layout.start())))
    density, gradient = approximation.log_posterior(populations)
    assert np.ptp(density[:5] - [literal(each) for each in populations[:5]]) < 1e-4
    step = 1e-6 * rng.normal(size=populations.shape)
    rise = approximation.log_posterior(populations + step)[0] - density
    assert rise == pytest.approx((gradient * step).sum(axis=1), abs=1e-8)

    frame, scores = NonCentring(approximation, populations[0]), rng.normal(size=(len(x), k, WIDTH))
    lanes = frame.lanes(populations)
    means = frame.means(lanes, rng.normal(size=(4, k, WIDTH)))
    assert frame.scores(lanes, means, frame.placed(lanes, means, scores)) == pytest.approx(scores)


def test_a_skewed_likelihood_and_a_log_uniform_prior_agree_with_quadrature():
    counts = np.array([0, 1, 1, 2, 5, 9])
    model = toy(lambda y, rate: y[0] * np.log(rate) - rate, rate="loguniform(0.01, 40)")
    _, terms = pooled([observing(each, f"P{row}") for row, each in enumerate(counts)], model)

    log_prior = stats.norm(np.log(0.4) / 2, np.log(4000) / 12**0.5)
    z, mean, spread = np.ix_(np.arange(-7, 7, 0.01), np.arange(-3, 3, 0.04), SPREADS)
    log_rate = log_prior.ppf(stats.norm.cdf(z) * log_prior.cdf(np.log(40)))
    density = stats.norm.pdf(z, mean, spread) * 0.01
    likelihoods = stats.poisson.pmf(counts[:, None], np.exp(log_rate.ravel()))
    weight = (
        np.tensordot(likelihoods, density, 1).prod(axis=0) * np.exp(-(mean**2 + spread**2) / 2)[0]
    )
    assert agrees(terms["mean"], *moments((density * log_rate).sum(axis=0) / np.log(10), weight))


def test_a_slope_is_per_unit_and_within_its_group():
    dose = np.r_[np.arange(20) * 10.0, np.full(10, np.nan)]
    group = pd.Series(["OCD"] * 20 + ["control"] * 10)
    y = np.where(group == "OCD", 0.004 * dose, -1) + np.random.default_rng(0).normal(0, 0.05, 30)
    model = toy(lambda y, a: -200 * (y[0] - a) ** 2, a="normal(0, 1)")
    predictors = design(pd.Series(range(30)), group, pd.DataFrame({"dose": dose}))
    _, terms = pooled([observing(each, f"P{row}") for row, each in enumerate(y)], model, predictors)
    assert terms["slope dose in OCD"].mean() == pytest.approx(
        np.polyfit(dose[:20], y[:20], 1)[0], rel=0.02
    )
    assert terms["OCD - control"].mean() == pytest.approx(y[:20].mean() - y[20:].mean(), abs=0.01)
    assert "slope dose in control" not in terms


def test_a_before_and_after_study_gets_its_difference_in_change():
    group, visit = pd.Series(["a", "a", "b", "b"]), pd.Series(["pre", "post"] * 2)
    made = design(pd.Series([1, 1, 2, 2]), group, None, visit)
    term = sum(weight * row for weight, row in made.terms["change from pre to post, a - b"])
    assert term == pytest.approx([-1, 1, 1, -1] @ made.matrix)
    assert made.participant.tolist() == [0, 0, 1, 1]


def test_too_many_predictors_are_refused():
    with pytest.raises(InputError, match="--covariate"):
        design(pd.Series(range(50)), None, pd.DataFrame(np.eye(50)))


def test_a_person_whose_chain_is_stuck_goes_on_alone_to_their_posterior(monkeypatch):
    end_to_end = hierarchy._end_to_end

    def with_one_stuck(rounds, name, lane_axis):
        draws = end_to_end(rounds, name, lane_axis)
        if name == "z":
            draws[0, :, 7] = 3
        return draws

    monkeypatch.setattr(hierarchy, "_end_to_end", with_one_stuck)
    monkeypatch.setattr(hierarchy, "ROUNDS", hierarchy.ROUNDS[:6])
    y = np.random.default_rng(0).normal(0, 0.7, 60)
    y[7] = -2
    fit, terms = pooled([observing(value, f"P{row}") for row, value in enumerate(y)], NORMAL)
    variance = 1 / (1 / terms["spread"] ** 2 + 4)
    mean = variance * (terms["mean"] / terms["spread"] ** 2 + 4 * y[7])
    scores = (fit.draws[7, ..., 0] - mean) / variance**0.5
    assert fit.estimates["status"][7] == "ok" and agrees(scores, 0, 1)
    assert abs(np.corrcoef(scores.ravel(), mean.ravel())[0, 1]) < 0.1  # each under its population


def test_what_has_not_converged_at_the_cap_says_so(monkeypatch):
    monkeypatch.setattr(hierarchy, "ROUNDS", (8, 8, 8))
    monkeypatch.setattr(hierarchy.ExactChains, "_move_population", lambda *_: None)
    model = toy(lambda y, a: 0 * a, a="normal(0, 1)")
    fit, _ = pooled([observing(0, f"P{row}") for row in range(60)], model)
    assert "not converged" in set(fit.population["status"])


def test_a_trajectory_that_diverges_carries_nobody_along(monkeypatch):
    """Far out, the sites and the residual cancel, and what is left is rounding."""
    monkeypatch.setattr(hierarchy, "ROUNDS", (16, 16, 16))
    monkeypatch.setattr(chains, "_LEAPFROG_ACCEPTANCE", 0)
    monkeypatch.setattr(chains, "_CARRYING_ACCEPTANCE", 0)
    monkeypatch.setattr(chains, "_FULL_TIME", 8)
    model = toy(lambda y, a, b: -2 * (y[0] - a - b) ** 2, a="normal(0, 1)", b="normal(0, 1)")
    furthest = []
    lanes = NonCentring.lanes

    def watched(self, populations):
        furthest.append(abs(populations).max())
        return lanes(self, populations)

    monkeypatch.setattr(NonCentring, "lanes", watched)
    pooled([observing(value, str(value)) for value in (-1, 0, 0.5, 2)], model)
    assert max(furthest) < 1000
