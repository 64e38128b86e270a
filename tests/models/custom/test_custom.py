import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from scipy.special import log_softmax, softmax

import ocdlab
from ocdlab import Bandit, DelayedFeedback, InputError, Parameter
from ocdlab.compute.blocks import Runner
from ocdlab.compute.fingerprint import fingerprint
from ocdlab.core.choices import Choices
from ocdlab.core.plugins import load_object
from ocdlab.fitting.cohort import fit_cohort
from ocdlab.models.custom import learner as custom
from ocdlab.models.traces.models import TRACE_MODELS

EXAMPLE = f"{Path(__file__).parents[3] / 'examples' / 'sticky_rw.py'}:sticky_rw"
STICKY = load_object(EXAMPLE)[0]
TRUTH = np.array([0.3, 3.0, 0.8])


def play(model, task, point, seed=0):
    rng = np.random.default_rng(seed)
    return model.play(task.schedule(rng), np.array(point, float), rng)


def by_hand(person, alpha, beta, stickiness):
    """The chances of each option on each answered trial."""
    values, last, chances = np.zeros((len(person.options), person.n_options)), {}, []
    for state, choice, outcome in zip(person.state, person.choice, person.outcome, strict=True):
        if choice >= 0:
            repeat = np.arange(person.n_options) == last.get(state)
            chances.append(softmax(beta * values[state] + stickiness * repeat))
            values[state, choice] += alpha * (outcome - values[state, choice])
            last[state] = choice
    return np.array(chances)


@pytest.mark.parametrize("n_options", [2, 5])
def test_the_example_scores_and_predicts_as_its_equations_say(n_options):
    rng, n = np.random.default_rng(1), 3000
    options = dict.fromkeys("xyz", tuple("abcde"[:n_options]))
    state, choice = rng.integers(0, 3, n), rng.integers(-1, n_options, n)
    person = Choices(state, choice, rng.normal(size=n), np.zeros(n, int), options, n_options)
    points, answered = np.array([TRUTH, [0, 1, 0], [0.9, 40, -3]]), choice >= 0
    for point, score in zip(points, STICKY.likelihood(person)(points), strict=True):
        chances = by_hand(person, *point)
        assert score == pytest.approx(np.log(chances[range(len(chances)), choice[answered]]).sum())
        np.testing.assert_allclose(STICKY.predict(person, point)[answered], chances)


@pytest.mark.parametrize("ruled_out", [(0, 1), (1, 3), (2, 3)])
def test_options_with_a_preference_of_minus_infinity_are_ruled_out(ruled_out):
    @ocdlab.learner(Parameter("slope", -900, 900))
    def picky(task, slope):
        preferences = slope * np.arange(4.0)
        for option in ruled_out:
            preferences[option] = -np.inf
        for trial in task.trials:
            task.choose(trial, preferences)

    allowed = np.setdiff1d(np.arange(4), ruled_out)
    zeros = np.zeros(2, int)
    person = Choices(zeros, allowed, zeros + 0.0, zeros, {"all": tuple("abcd")}, 4)
    slopes = np.array([[-800], [-1], [0], [2], [800.0]])
    expected = log_softmax(slopes * allowed, axis=1).sum(axis=1)
    np.testing.assert_allclose(picky.likelihood(person)(slopes), expected)


def decay(trace, nu, steps):
    trace *= nu**steps


def test_a_trace_learner_in_plain_python_plays_and_scores_like_the_built_in_one():
    @ocdlab.learner(Parameter("nu", 0, 1), Parameter("alpha", 0, 1), Parameter("beta", 0, 9))
    def own(task, alpha, beta, nu):
        weights = np.zeros((task.n_states, 2))
        trace, previous = np.zeros((task.n_states, 2)), -1
        for trial in task.trials:
            state = task.state[trial]
            choice, outcome = task.choose(
                trial, [beta * weights[state, 0], beta * weights[state, 1]]
            )
            error = outcome - weights[state, 0] - weights[state, 1]
            decay(trace, nu, trial - previous)
            trace[state, choice] += 1
            weights += alpha * error * trace
            previous = trial

    built_in, point = TRACE_MODELS["single-trace"], [0.002, 3, 0.7]
    ours, theirs = (play(each, DelayedFeedback(miss_rate=0.1), point) for each in (own, built_in))
    assert own.names == ["alpha", "beta", "nu"]
    np.testing.assert_array_equal(ours.choice, theirs.choice)
    np.testing.assert_array_equal(ours.outcome, theirs.outcome)
    points = np.array([point, [0.01, 1, 0.2]])
    np.testing.assert_allclose(own.likelihood(ours)(points), built_in.likelihood(ours)(points))


def test_a_point_that_diverges_scores_minus_infinity():
    person = play(STICKY, Bandit(trials=2000, pairs=1), TRUTH)
    assert STICKY.likelihood(person)(np.array([[50.0, 1, 0]])) == [-np.inf]


def test_a_learner_whose_preferences_are_nan_simulates_nobody():
    @ocdlab.learner(ocdlab.Parameter("beta", 0, 1))
    def broken(task, beta):
        for trial in task.trials:
            task.choose(trial, beta * np.zeros(2) / 0.0)

    with pytest.raises(ocdlab.InputError, match="not numbers at beta"):
        ocdlab.simulate("bandit", 1, model=broken)


def test_its_parameters_are_recovered():
    people = [play(STICKY, Bandit(trials=3000, reverse_every=100), TRUTH)]
    fit = fit_cohort(people, STICKY, "map", seed=0, runner=Runner(workers=1))
    np.testing.assert_allclose(fit.estimates[STICKY.names].iloc[0], TRUTH, rtol=0.25)


def test_copies_that_a_worker_receives_share_one_compiled_kernel():
    person = play(STICKY, Bandit(), TRUTH)
    kernels, expected = dict(custom._kernels), STICKY.likelihood(person)(TRUTH[None])
    for model in (cloudpickle.loads(cloudpickle.dumps(STICKY)), load_object(EXAMPLE)[0]):
        assert model.likelihood(person)(TRUTH[None]) == expected
        assert fingerprint(model) == fingerprint(STICKY)
    assert custom._kernels == kernels
    assert max(len(each.signatures) for each in kernels.values()) == 1


def test_another_process_gets_the_same_model_without_its_file(tmp_path):
    person = play(STICKY, Bandit(), TRUTH)
    code = (
        "import pickle, sys; from ocdlab.compute.fingerprint import fingerprint\n"
        "model, person, points = pickle.load(sys.stdin.buffer)\n"
        "print(model.likelihood(person)(points)[0], fingerprint(model))"
    )
    sent = cloudpickle.dumps((STICKY, person, TRUTH[None]))
    done = subprocess.run(
        [sys.executable, "-c", code], input=sent, capture_output=True, check=True, cwd=tmp_path
    )
    score, digest = done.stdout.decode().split()
    assert float(score) == STICKY.likelihood(person)(TRUTH[None])[0]
    assert digest == fingerprint(STICKY)


TEMPLATE = """import numpy as np
import ocdlab
GAIN = {gain}
def scaled(x):
    return GAIN * x
@ocdlab.learner(ocdlab.Parameter("bias", -5, 5))
def model(task, {arguments}):
    preferences = np.zeros(2)
    for trial in {trials}:
        preferences[0] = scaled(bias)
        {line}
        task.choose(trial, {given})
"""


def written(folder, **changes):
    parts = {"gain": 1, "arguments": "bias", "trials": "task.trials", "line": "pass"}
    file = folder / "mine.py"
    file.write_text(TEMPLATE.format(**parts | {"given": "preferences"} | changes))
    return load_object(f"{file}:model")[0]


def test_an_edited_constant_gives_another_model(tmp_path):
    person = play(STICKY, Bandit(), TRUTH)
    first, second = (written(tmp_path, gain=gain) for gain in (1, 2))
    assert fingerprint(first) != fingerprint(second)
    assert first.likelihood(person)(np.array([[2.0]])) == second.likelihood(person)(np.ones((1, 1)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"arguments": "beta"},
            r"must take the task .* \(task, bias\), but it takes \(task, beta\)",
        ),
        ({"line": "x = alpah"}, "line 11.*'alpah' is not defined"),
        ({"line": "x = np.random.rand()"}, "draws no random numbers"),
        ({"line": "preferences[2] = 1"}, "line 11.*index 2 is out of bounds"),
        ({"line": "x = task.states[trial]"}, "line 11.*no attribute 'states'"),
        ({"line": "task.state[trial] = 0"}, "line 11.*read-only"),
        ({"line": "x = np.polyval(preferences, 1)"}, "line 11.*cannot be compiled.*polyval"),
        ({"line": "import math"}, "line 11.*cannot be compiled"),
        ({"given": "preferences[:1]"}, "line 12.*one preference for each"),
        ({"trials": "range(task.n_trials)"}, "line 12.*once for each trial of task.trials"),
        ({"trials": "task.trials[:5]"}, "ended after 5 of"),
    ],
)
def test_mistakes_get_a_short_message(tmp_path, change, message):
    with pytest.raises(InputError, match=message) as caught:
        play(written(tmp_path, **change), Bandit(miss_rate=0.2), [0.5])
    assert "\n" not in str(caught.value)


def test_a_decorator_without_parameters_says_what_it_needs():
    with pytest.raises(InputError, match="each of the model's parameters"):
        ocdlab.learner(decay)
