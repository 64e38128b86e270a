from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import ocdlab
from ocdlab import Parameter, TwoStep
from ocdlab.data.packing import pack
from ocdlab.models.two_step import stay
from ocdlab.models.two_step.models import MODELS, STAY

USUAL = {"alpha": 0.4, "beta": 5, "nu": 0.6, "w": 0.5, "stickiness": 0.2}


@pytest.fixture(scope="module")
def real(shared):
    return ocdlab.read_trials(shared / "data/zorowitz2023/trials.csv")


def test_the_hybrid_has_the_reference_log_likelihoods(shared, real):
    reference = pd.read_csv(
        shared / "reference/two-step/likelihood.csv", dtype={"participant": str}
    )
    for values, rows in reference.groupby(list(USUAL)):
        own = real[real["participant"].isin(rows["participant"])]
        found = ocdlab.log_likelihood(own, "hybrid", **dict(zip(USUAL, values, strict=True)))
        np.testing.assert_allclose(found[rows["participant"]], rows["log_likelihood"], 0, 1e-6)


def test_stays_are_counted_as_in_the_reference(shared, real):
    reference = pd.read_csv(
        shared / "reference/two-step/stay-counts.csv", dtype={"participant": str}
    )
    ordered = reference.sort_values(["participant", "reward", "transition"], ascending=False)
    expected = dict(list(ordered.groupby("participant")))
    people = pack(real)
    assert len(people) == 393
    for person in people:
        cells = expected[person.participant].query("pairs > 0")[["stays", "pairs"]]
        counted = np.transpose(stay.counts(person))
        np.testing.assert_array_equal(counted[counted[:, 1] > 0], cells)


def literal(trials, alpha1, alpha2, beta1, beta2, nu_pos, nu_neg, w, stickiness, decay):
    """From the table's own labels: the log likelihood, and each answered trial's two errors."""
    q1, q2, seen = np.zeros(2), np.zeros((2, 2)), np.zeros((2, 2))
    last, total, errors = None, 0, []
    for row in trials.dropna(subset="choice1").itertuples():
        a, s, b = int(row.choice1) - 1, int(row.state2) - 1, int(row.choice2) - 1
        straight = 0.5 + 0.2 * np.sign(2 * np.trace(seen) - seen.sum())
        planned = np.array([[straight, 1 - straight], [1 - straight, straight]]) @ q2.max(axis=1)
        net = w * planned + (1 - w) * q1 + stickiness * (np.arange(2) == last)
        total += np.log(softmax(beta1 * net)[a] * softmax(beta2 * q2[s])[b])
        d1, d2 = q2[s, b] - q1[a], row.outcome - q2[s, b]
        new = q1[a] + alpha1 * (d1 + (nu_pos if d2 > 0 else nu_neg) * d2), q2[s, b] + alpha2 * d2
        q1, q2 = q1 * (1 - decay), q2 * (1 - decay)
        q1[a], q2[s, b] = new
        seen[a, s] += 1
        last = a
        errors += [d1, d2]
    return total, errors


@pytest.mark.parametrize(
    ("name", "values", "full"),
    [
        ("hybrid", [0.4, 5, 0.6, 0.5, 0.2], [0.4, 0.4, 5, 5, 0.6, 0.6, 0.5, 0.2, 0]),
        ("model-free", [0.4, 5, 0.6, 0.2], [0.4, 0.4, 5, 5, 0.6, 0.6, 0, 0.2, 0]),
        ("model-based", [0.4, 5, 0.2], [0.4, 0.4, 5, 5, 0, 0, 1, 0.2, 0]),
        ("hybrid-decay", [0.4, 5, 0.6, 0.5, 0.2], [0.4, 0.4, 5, 5, 0.6, 0.6, 0.5, 0.2, 0.4]),
        (
            "hybrid-stages",
            [0.2, 0.7, 3, 6, 0.6, 0.5, -0.1],
            [0.2, 0.7, 3, 6, 0.6, 0.6, 0.5, -0.1, 0],
        ),
        ("hybrid-traces", [0.4, 5, 0.9, 0.1, 0.3, 0.2], [0.4, 0.4, 5, 5, 0.9, 0.1, 0.3, 0.2, 0]),
    ],
)
def test_each_variant_follows_its_equations(name, values, full):
    trials = ocdlab.simulate(TwoStep(trials=600, miss_rate=0.05), 1).trials
    (person,) = pack(ocdlab.read_trials(trials))
    score, errors = literal(trials, *full)
    point = np.array(values, float)
    assert MODELS[name].likelihood(person)(point[None])[0] == pytest.approx(score, abs=1e-8)
    recorded = MODELS[name].trialwise(person, point)["prediction_error"]
    np.testing.assert_allclose(recorded[person.choice >= 0], errors, atol=1e-12)


def test_the_task_has_its_transitions_and_its_drift():
    rng = np.random.default_rng(0)
    person = STAY.play(TwoStep(trials=5000).schedule(rng), np.zeros(4), rng)
    common = person.state[1::2] == 1 + person.choice[::2]
    assert common.mean() == pytest.approx(0.7, abs=0.02)
    assert (common == person.columns["common"][::2]).all() and not person.outcome[::2].any()
    chances = TwoStep().walk.draw(5000, rng)
    assert 0.25 <= chances.min() < 0.26 and 0.74 < chances.max() <= 0.75
    assert np.diff(chances, axis=0).std() == pytest.approx(0.025, rel=0.05)


@pytest.mark.parametrize(("w", "reward", "interaction"), [(0, 0.15, 0), (1, 0, 0.25)])
def test_the_two_kinds_of_control_have_their_signatures(w, reward, interaction):
    task, rng = TwoStep(trials=20_000), np.random.default_rng(0)
    person = MODELS["hybrid"].play(task.schedule(rng), np.array([0.6, 5, 1, w, 0]), rng)
    found = task.measures(person)
    strong, weak = ("model_based_effect", "reward_effect")[:: 1 if w else -1]
    assert found[strong] > max(reward, interaction) and abs(found[weak]) < found[strong] / 3


def test_models_adapt_to_a_forced_press_and_to_other_transitions():
    trials = ocdlab.simulate(TwoStep(second_choice=False, p_common=0.8), 10).trials
    people = pack(ocdlab.read_trials(trials))
    model = MODELS["hybrid-stages"].adapted(people)
    assert "choice2" not in trials and (model.fixed["p_usual"], model.fixed["beta2"]) == (0.8, 0)
    guessing = ocdlab.log_likelihood(trials, "hybrid", **USUAL | {"beta": 0})
    np.testing.assert_allclose(guessing, 200 * np.log(0.5))


def test_a_users_two_step_learner_scores_and_plays_like_the_built_in_one():
    @ocdlab.learner(Parameter("alpha", 0, 1), Parameter("beta", 0, 20))
    def own(task, alpha, beta):
        values = np.zeros((3, 2))
        first = 0
        for step in task.trials:
            state = task.state[step]
            choice, outcome = task.choose(step, beta * values[state])
            if state == 0:
                first = choice
            else:
                values[0, first] += alpha * (outcome - values[0, first])
                values[state, choice] += alpha * (outcome - values[state, choice])

    built_in = MODELS["model-free"].configured({"nu": 1, "stickiness": 0})
    schedule = TwoStep(miss_rate=0.1).schedule(np.random.default_rng(0))
    point = np.array([0.4, 5.0])
    ours, theirs = (
        each.play(schedule, point, np.random.default_rng(1)) for each in (own, built_in)
    )
    np.testing.assert_array_equal([ours.choice, ours.state], [theirs.choice, theirs.state])
    assert own.likelihood(ours)(point[None]) == pytest.approx(
        built_in.likelihood(ours)(point[None])
    )


def test_no_pair_spans_a_reset():
    rng = np.random.default_rng(0)
    person = STAY.play(TwoStep(trials=50).schedule(rng), np.ones(4), rng)
    assert stay.counts(person)[1].sum() == 49
    assert stay.counts(replace(person, reset=np.arange(100) // 50))[1].sum() == 48
