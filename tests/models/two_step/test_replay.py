from dataclasses import replace

import numpy as np
import pytest

from ocdlab import TwoStep
from ocdlab.models.two_step.models import MODELS
from ocdlab.models.two_step.rewards import Walk
from ocdlab.workflows.replay import play_again

HYBRID = MODELS["hybrid"]
POINT = np.array([0.5, 8, 0.6, 0.5, 0.1])


@pytest.mark.parametrize("second_choice", [True, False])
def test_the_same_choices_meet_the_same_states_and_rewards_again(second_choice):
    task, rng = TwoStep(miss_rate=0.1, second_choice=second_choice), np.random.default_rng(0)
    person = HYBRID.play(task.schedule(rng), POINT, rng)
    schedule = task.replay(person, rng)
    again = schedule.played(person.choice, schedule.outcomes(person.choice))
    np.testing.assert_array_equal(again.state, person.state)
    np.testing.assert_array_equal(again.outcome, person.outcome)
    np.testing.assert_array_equal(again.columns["common"], person.columns["common"])


def test_unknown_transitions_are_drawn():
    task, rng = TwoStep(trials=2000), np.random.default_rng(0)
    person = HYBRID.play(task.schedule(rng), POINT, rng)
    unknown = replace(person, columns={"common": np.full(len(person), np.nan)})
    assert task.replay(unknown, rng).columns["common"].mean() == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("walk", [Walk(0.025, 0.25, 0.75), Walk(0.1, 0, 1), Walk(0, 0.2, 0.8)])
def test_walks_that_fit_the_outcomes_are_like_free_walks_weighted_by_their_likelihood(walk):
    rng = np.random.default_rng(0)
    seen = np.full((30, 2, 2), np.nan)
    seen[:6] = 1
    seen[22:25] = 0
    free = np.hstack([walk.draw(30, rng).reshape(30, 4) for _ in range(10_000)])
    weights = free[:6].prod(axis=0) * (1 - free[22:25]).prod(axis=0)
    given = np.hstack([walk.draw_given(seen, rng).reshape(30, 4) for _ in range(2000)])
    np.testing.assert_allclose(given.mean(axis=1), np.average(free, 1, weights), atol=0.015)
    spread = np.cov(free[[0, 12, 29]], aweights=weights)
    np.testing.assert_allclose(np.cov(given[[0, 12, 29]]), spread, atol=0.004)


def test_a_person_ranks_evenly_among_their_replicas():
    task, rng = TwoStep(trials=100, drift=0.05, lowest=0, highest=1), np.random.default_rng(0)
    ranks = []
    for _ in range(400):
        person = HYBRID.play(task.schedule(rng), POINT, rng)
        played = [person, *play_again(HYBRID, task, person, np.tile(POINT, (4, 1)), rng)]
        totals = [each.outcome.sum() + rng.random() for each in played]
        ranks.append(np.argsort(totals).argmin())
    assert np.bincount(ranks) / len(ranks) == pytest.approx(0.2, abs=0.06)
