"""What every model owes on every task that it can play, and what release 0.1.0 gave."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ocdlab
from ocdlab import registry
from ocdlab.compute.fingerprint import fingerprint
from ocdlab.core.choices import MISSED, suits
from ocdlab.data.packing import pack, to_table
from ocdlab.workflows.replay import can_play_again, play_again

EXAMPLES = Path(__file__).parents[1] / "examples"
STICKY = f"{EXAMPLES}/sticky_rw.py:sticky_rw"
ORCHARD = f"{EXAMPLES}/orchard.py:orchard"
MODELS = [*registry.built_in_models(), registry.find_model(STICKY)]
TASKS = [*registry.built_in_tasks(), registry.find_task(ORCHARD)]
PAIRS = [(model, task) for model in MODELS for task in TASKS if suits(model.kind, task.kind)]


def typical_point(model, task, rng):
    suited = registry.with_typical_values(model, task)
    return np.array([each.typical.draw(rng, 1)[0] for each in suited.free])


def assert_agreement(model, schedules, points, rng):
    """Predictions multiply to the likelihood, and simulated choices follow them.

    Under the model, each sum below has the mean 0 and a known variance. The second is the
    choices' log likelihood less its expectation, which is low if the player learns otherwise.
    """
    sums = np.zeros(2)
    variances = np.zeros(2)
    for schedule, point in zip(schedules, points, strict=True):
        person = model.play(schedule, point, rng)
        assert np.array_equal(person.choice == MISSED, schedule.missed)
        assert np.array_equal(person.outcome, schedule.outcomes(person.choice))
        answered = person.choice != MISSED
        chances = model.predict(person, point)[answered]
        made = np.eye(person.n_options)[person.choice[answered]]
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        logs = np.log(np.maximum(chances, 1e-300))
        score = model.likelihood(person)(point[None])[0]
        assert score == pytest.approx((made * logs).sum(), abs=1e-3)
        for place, value in enumerate([np.arange(person.n_options), logs]):
            centred = value - (chances * value).sum(axis=1, keepdims=True)
            sums[place] += (made * centred).sum()
            variances[place] += (chances * centred**2).sum()
        assert all(len(each) == len(person) for each in model.trialwise(person, point).values())
    assert (np.abs(sums) < 4 * np.sqrt(variances)).all()


@pytest.mark.parametrize(("model", "task"), PAIRS, ids=lambda each: each.name)
def test_simulation_likelihood_and_predictions_agree(model, task):
    rng = np.random.default_rng(0)
    schedules = [task.schedule(rng) for _ in range(8)]
    assert_agreement(model, schedules, [typical_point(model, task, rng) for _ in schedules], rng)


@pytest.mark.parametrize(("model", "task"), PAIRS, ids=lambda each: each.name)
def test_playing_leaves_the_schedule_and_earlier_plays_as_they_were(model, task):
    """Predictive checks play one schedule many times."""
    rng = np.random.default_rng(0)
    schedule = task.schedule(rng)
    point = typical_point(model, task, rng)
    first = model.play(schedule, point, np.random.default_rng(1))
    before = fingerprint(replace(first))
    model.play(schedule, point, np.random.default_rng(2))
    again = model.play(schedule, point, np.random.default_rng(1))
    assert fingerprint(again) == fingerprint(replace(first)) == before


@pytest.mark.parametrize(("model", "task"), PAIRS, ids=lambda each: each.name)
def test_a_cohort_scores_as_its_people_do_alone(model, task):
    """People differ in length, and their points fill no lanes, some, and more than all."""
    rng = np.random.default_rng(0)
    edges = np.cumsum([0, 3, 0, 33, 1])
    points = np.array([typical_point(model, task, rng) for _ in range(4)])
    schedules = [task.schedule(rng).part(slice(length)) for length in (40, 20, 60, 30)]
    people = [model.play(each, points[0], rng) for each in schedules]
    points = points[rng.integers(4, size=edges[-1])]
    owners = np.arange(4).repeat(np.diff(edges))
    alone = [model.likelihood(people[who])(points[[row]])[0] for row, who in enumerate(owners)]
    np.testing.assert_allclose(model.likelihoods(people)(edges, points), alone, rtol=1e-12)


def test_the_contract_catches_a_player_that_learns_otherwise():
    model = registry.find_model("single-trace")
    slower = replace(
        model, player=lambda s, point, rng: model.player(s, point * [0.3, 1, 1, 1], rng)
    )
    rng = np.random.default_rng(0)
    schedules = [ocdlab.Bandit().schedule(rng) for _ in range(8)]
    with pytest.raises(AssertionError):
        assert_agreement(slower, schedules, [np.array([0.1, 4, 0.3])] * 8, rng)


def awkward_schedule(rng):
    """Two or three options, misses, trials without feedback, episodes and resets."""
    n = 240
    return ocdlab.Schedule(
        state=rng.integers(2, size=n),
        session=np.zeros(n),
        payoff=rng.random((n, 3)) < [0.2, 0.6, 0.9],
        delay=0,
        feedback=np.ones(n),
        missed=rng.random(n) < 0.05,
        options={"few": ("a", "b"), "many": ("a", "b", "c")},
        offered=[2, 3],
        no_feedback=rng.random(n) < 0.2,
        episode=np.arange(n) // 8,
        reset=np.arange(n) // 80,
    )


@pytest.mark.parametrize("model", [m for m in MODELS if m.kind == "learning"], ids=lambda m: m.name)
def test_every_learner_copes_with_an_awkward_task(model):
    rng = np.random.default_rng(1)
    schedules = [awkward_schedule(rng) for _ in range(8)]
    points = [typical_point(model, ocdlab.Bandit(), rng) for _ in schedules]
    assert_agreement(model, schedules, points, rng)
    person = model.play(schedules[0], points[0], rng)
    chances = model.predict(person, points[0])
    assert not chances[person.state == 0, 2].any() and person.choice[person.state == 0].max() == 1
    after_reset = 80 + np.flatnonzero(person.choice[80:] != MISSED)[0]
    assert chances[after_reset, 0] == chances[after_reset, 1]
    louder = replace(person, outcome=np.where(person.feedback, person.outcome, 99.0))
    np.testing.assert_array_equal(model.predict(louder, points[0]), chances)


@pytest.mark.parametrize("task", TASKS, ids=lambda each: each.name)
def test_a_task_is_read_back_from_its_table_measured_and_played_again(task):
    rng = np.random.default_rng(2)
    model = registry.default_player(task)
    point = typical_point(model, task, rng)
    person = replace(model.play(task.schedule(rng), point, rng), participant="P")
    (read,) = pack(ocdlab.read_trials(to_table([person])))
    assert (read.kind, read.n_trials) == (task.kind, task.length())
    score = model.likelihood(person)(point[None])
    assert model.likelihood(read)(point[None]) == pytest.approx(score)
    assert task.measures(read) == pytest.approx(task.measures(person))
    for met in task.checks(read, read.choice).values():
        assert set(met[~np.isnan(met)]) <= {0, 1} and not np.isnan(met).all()
    assert can_play_again(task, [read])
    assert len(next(play_again(model, task, read, point[None], rng))) == len(read)
    assert all(suits(each.kind, task.kind) for each in registry.default_models(task))


@pytest.mark.parametrize("model", MODELS, ids=lambda each: each.name)
def test_a_copy_of_a_model_has_its_fingerprint(model):
    cloudpickle = pytest.importorskip("cloudpickle")
    assert fingerprint(cloudpickle.loads(cloudpickle.dumps(model))) == fingerprint(model)


# From release 0.1.0: a hash of two people's trials, and their log likelihood at the first's values.
RELEASED = [
    (
        "delayed-feedback",
        "traces",
        {"sessions": 2, "miss_rate": 0.05, "beta": 10},
        "93190777d8e6",
        -258.469655199,
    ),
    (
        "delayed-feedback",
        "single-trace",
        {"sessions": 2, "miss_rate": 0.05, "beta": 10},
        "732fb9a5f6c7",
        -260.063690471,
    ),
    (
        "delayed-feedback",
        "split-rates",
        {"sessions": 2, "miss_rate": 0.05, "beta": 10},
        "1c88c2f53bf1",
        -248.204141008,
    ),
    (
        "delayed-feedback",
        "traces-sarsa",
        {"sessions": 2, "miss_rate": 0.05, "beta": 10},
        "93190777d8e6",
        -258.481623275,
    ),
    (
        "delayed-feedback",
        "traces-q-learning",
        {"sessions": 2, "miss_rate": 0.05, "beta": 10},
        "93190777d8e6",
        -258.509161815,
    ),
    (
        "delayed-feedback",
        "traces",
        {"sessions": 2, "carry_over": False, "delay": 5, "discount": 0.5, "alpha": 0.02},
        "654d9c4bf338",
        -179.857372076,
    ),
    (
        "delayed-feedback",
        "traces-sarsa",
        {"sessions": 2, "discount": 0.5, "alpha": 0.02},
        "f0fb7021e98e",
        -222.249497079,
    ),
    (
        "bandit",
        "traces",
        {"alpha": 0.1, "beta": 3, "reverse_every": 50, "miss_rate": 0.1},
        "c6bbbed8ea77",
        -357.439237934,
    ),
    ("bandit", STICKY, {}, "10c5a0dd39ad", -421.805429285),
    ("delayed-feedback", STICKY, {"sessions": 1}, "04b121ea3a54", -52.374631235),
    ("handwashing", "beliefs", {}, "c59b88947e5e", -509.006882242),
]


@pytest.mark.parametrize(("task", "model", "settings", "digest", "score"), RELEASED)
def test_a_seed_gives_what_it_gave_in_the_first_release(task, model, settings, digest, score):
    model = MODELS[-1] if model == STICKY else model
    cohort = ocdlab.simulate(task, 2, model=model, settings=settings, seed=7)
    shown = cohort.trials.filter(["state", "choice", "outcome", "observation"])
    text = shown.to_csv(index=False, lineterminator="\n")
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == digest
    values = cohort.participants.drop(columns="participant").iloc[0].to_dict()
    scores = ocdlab.log_likelihood(cohort.trials, model, **values)
    assert scores.sum() == pytest.approx(score, abs=1e-7)
