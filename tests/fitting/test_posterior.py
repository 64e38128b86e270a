from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal, stats
from toy_models import observing, toy

import ocdlab
from ocdlab.compute.blocks import SERIAL, Runner
from ocdlab.core.seeds import generator
from ocdlab.data.trials import load_trials
from ocdlab.fitting.cohort import fit_cohort
from ocdlab.fitting.normal_scale import NormalScale
from ocdlab.fitting.posterior import importance
from ocdlab.fitting.posterior.convergence import diagnostics
from ocdlab.fitting.posterior.summaries import summary
from ocdlab.fitting.scoring import Units
from ocdlab.models.traces.models import TRACE_MODELS
from ocdlab.workflows.simulate.cohort import draw_truth, simulate_cohort

TRACES = TRACE_MODELS["traces"]


def sampled(people, model):
    return fit_cohort(people, model, "posterior", seed=0, runner=SERIAL)


def test_a_narrow_ridge_has_its_closed_form():
    model = toy(
        lambda y, a, b: stats.norm.logpdf(y[0], a + b, 0.02), a="normal(0, 1)", b="normal(0, 1)"
    )
    row = sampled([observing(1)], model).estimates.iloc[0]
    expected = stats.norm(0.5, 0.5**0.5).ppf([0.05, 0.5, 0.95])
    assert row[["a_low", "a", "a_high"]].tolist() == pytest.approx(expected, abs=0.13)
    assert row["log_evidence"] == pytest.approx(stats.norm.logpdf(1, 0, 2**0.5), abs=0.06)
    assert row["status"] == "ok"


@pytest.mark.parametrize(("freedom", "tempered"), [(1e9, False), (0.3, True)])
def test_a_start_at_the_peak_is_kept_only_where_it_is_near(freedom, tempered, monkeypatch):
    """A t with so few degrees of freedom has most of its mass far from its peak."""
    shape = stats.t(freedom, 1, 0.05)
    model = toy(
        lambda y, a, b: shape.logpdf(a) + shape.logpdf(b), a="normal(0, 1)", b="normal(0, 1)"
    )
    powers, next_power = [], importance._next_power
    monkeypatch.setattr(
        importance, "_next_power", lambda *given: powers.append(given[1]) or next_power(*given)
    )
    row = sampled([observing(1)], replace(model, concave=True)).estimates.iloc[0]
    grid = np.linspace(-6, 6, 100_001)
    below = (shape.pdf(grid) * stats.norm.pdf(grid)).cumsum() * (grid[1] - grid[0])
    found = np.interp(row[["a_low", "a", "a_high"]].tolist(), grid, below / below[-1])
    assert found == pytest.approx([0.05, 0.5, 0.95], abs=0.04)
    assert row["log_evidence"] == pytest.approx(2 * np.log(below[-1]), abs=0.08)
    assert (0 in powers) == tempered


def test_summaries_and_scores_are_numpys():
    z = np.random.default_rng(0).normal(0, 2, (4, 50, 4)).clip(-5, 5)
    person = ocdlab.simulate("bandit", 1, model="traces").trials
    (person,) = load_trials(person).people
    scale = NormalScale(TRACES, Units.of(TRACES, [person]))
    values = scale.values(z)
    found = summary(scale, TRACES.likelihood(person), z)["quantiles"][:4]
    np.testing.assert_allclose(found.T, np.quantile(values, [0.5, 0.05, 0.95], axis=(0, 1)))
    np.testing.assert_allclose(scale.scores(values), z, atol=1e-4)
    assert scale.scores(np.array([[-1.0, 1e99, 2.0, -1.0]])).round(6).tolist() == [[-7, 7, 7, -7]]


def test_another_order_of_the_draws_can_show_a_drift():
    drift = np.tile(np.linspace(0, 1, 10), 200)  # along each of a chain's 50 lanes
    draws = (np.random.default_rng(0).normal(size=2000) + drift).reshape(4, 500, 1)
    in_time = np.arange(2000).reshape(4, 50, 10).swapaxes(1, 2).ravel()
    expected = array_stats.rhat(draws.ravel()[in_time].reshape(4, 500))
    assert diagnostics(draws)[0] < 1.01 < expected
    assert diagnostics(draws, in_time)[0].item() == pytest.approx(expected)


def test_two_distant_modes_of_unequal_width_get_their_shares():
    def two_modes(y, a, b):
        narrow = np.log(0.3) + stats.norm.logpdf(a, 0.2, 0.003) + stats.norm.logpdf(b, 0.8, 0.003)
        wide = np.log(0.7) + stats.norm.logpdf(a, 0.7, 0.05) + stats.norm.logpdf(b, 0.3, 0.05)
        return np.logaddexp(narrow, wide)

    fit = sampled([observing(0)], toy(two_modes, a="uniform(0, 1)", b="uniform(0, 1)"))
    assert (fit.draws[..., 0] < 0.4).mean() == pytest.approx(0.3, abs=0.05)
    assert fit.estimates["log_evidence"][0] == pytest.approx(0, abs=0.06)


def test_ten_correlated_parameters_have_their_closed_form():
    rng = np.random.default_rng(0)
    mixing, seen = 3 * rng.normal(size=(6, 10)), 6 * rng.normal(size=6)
    model = toy(
        lambda y, *x: stats.norm.logpdf(seen, np.transpose(x) @ mixing.T).sum(axis=1),
        **{f"x{index}": "normal(0, 1)" for index in range(10)},
    )
    fit = sampled([observing(0)], model)
    covariance = np.linalg.inv(np.eye(10) + mixing.T @ mixing)
    sd, draws = np.sqrt(np.diag(covariance)), fit.draws.reshape(-1, 10)
    assert (abs(draws.mean(axis=0) - covariance @ mixing.T @ seen) < 0.2 * sd).all()
    assert draws.std(axis=0) == pytest.approx(sd, rel=0.12)
    evidence = stats.multivariate_normal.logpdf(seen, None, np.eye(6) + mixing @ mixing.T)
    assert fit.estimates["log_evidence"][0] == pytest.approx(evidence, abs=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_a_narrow_peak_near_divergence_gets_its_share(seed):
    people = load_trials(Path(__file__).with_name("fixtures") / "narrow-peak.csv").people
    row = fit_cohort(people, TRACES, "posterior", seed=seed, runner=SERIAL).estimates.iloc[0]
    assert row["log_evidence"] == pytest.approx(-133.9, abs=0.2)
    assert row[["alpha", "nu_pos", "nu_neg"]].tolist() == pytest.approx(
        [0.93, 0.46, 0.78], abs=0.02
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_real_visit_with_a_narrow_peak_agrees_with_plain_monte_carlo(shared, seed):
    where = {"participant": ["P19"], "visit": ["B"]}
    people = load_trials(shared / "data/turi2017/trials.csv", where=where).people
    row = fit_cohort(people, TRACES, "posterior", seed=seed, runner=SERIAL).estimates.iloc[0]
    assert row["log_evidence"] == pytest.approx(-151.0, abs=0.25)
    assert row["nu_diff_p_positive"] < 0.02


@pytest.mark.parametrize("memory", [0, 0.6, 0.95])
def test_the_checks_are_those_of_arviz(memory):
    noise = np.random.default_rng(0).normal(size=(4, 500, 3))
    draws = signal.lfilter([1], [1, -memory], noise, axis=1).round(1)  # rounding makes ties
    draws[0, :, 1] *= 1.5
    draws[1, :, 2] += 0.5
    axes = {"chain_axis": 0, "draw_axis": 1}
    bulk = array_stats.ess(draws, method="bulk", **axes)
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes)
    r_hats, sizes = diagnostics(draws)
    assert r_hats == pytest.approx(array_stats.rhat(draws, **axes), abs=1e-9)
    assert sizes == pytest.approx(np.minimum(bulk, tail), rel=0.02)


def test_true_values_rank_uniformly_among_the_draws():
    model, rng = TRACES.configured(priors={"beta": "loguniform(0.004, 40)"}), generator(0, "ranks")
    truth = draw_truth(model, 60, rng).assign(**{p.name: p.prior.draw(rng, 60) for p in model.free})
    people = simulate_cohort(model, ocdlab.DelayedFeedback(sessions=1), truth, 0)
    fit = fit_cohort(people, model, "posterior", seed=0, runner=Runner())
    ranks = (fit.draws < truth[model.free_names].to_numpy()[:, None, None]).mean(axis=(1, 2))
    assert (stats.kstest(ranks, "uniform").pvalue > 0.005).all()


def test_the_unit_of_the_outcomes_does_not_matter():
    trials = ocdlab.simulate(n=2).trials
    points, cents = (
        sampled(load_trials(trials.assign(outcome=trials["outcome"] / unit)).people, TRACES)
        for unit in (1, 100)
    )
    assert cents.points[:, 2:] == pytest.approx(points.points[:, 2:], abs=0.03)
    assert cents.points[:, 1] == pytest.approx(100 * points.points[:, 1], rel=0.3)


def test_what_has_not_converged_at_the_cap_says_so(monkeypatch):
    monkeypatch.setattr(importance, "MAX_PROPOSALS", 200)
    people = load_trials(ocdlab.simulate(n=1).trials).people
    assert sampled(people, TRACES).estimates["status"].tolist() == ["not converged"]


@pytest.mark.parametrize("method", ["map", "posterior"])
def test_impossible_choices_get_a_status(method):
    model = toy(lambda y, a: np.where(y[0] > 0, -np.inf, -(a**2)), a="normal(0, 1)")
    fit = fit_cohort([observing(1), observing(0, "Q")], model, method, seed=0, runner=SERIAL)
    assert fit.estimates["status"].str[:10].tolist() == ["not fitted", "ok"]
