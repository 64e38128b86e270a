"""What learners earn in the delayed feedback task, by trace decays (the paper's Figure 3a)."""

from functools import partial

import numpy as np
import pandas as pd

from ocdlab.compute.blocks import Runner, in_blocks
from ocdlab.compute.lanes import WIDTH
from ocdlab.core.arrays import Arrays, Floats
from ocdlab.core.schedule import choice_noise
from ocdlab.core.seeds import generator
from ocdlab.core.task import Schedule
from ocdlab.models.obsession.task import Learner
from ocdlab.models.traces.lazy_traces import NU_NEG, NU_POS
from ocdlab.models.traces.rule import ACTOR_CRITIC
from ocdlab.models.traces.simulation import lanes_player
from ocdlab.tasks.delayed_feedback import DelayedFeedback, terms

LEARNER = Learner(alpha_pos=0.0011, alpha_neg=0.0011, beta=2.96, discount=0)  # controls' medians
KINDS = ("immediate", "delayed")
_COUNTED = 2 * DelayedFeedback().trials_per_session  # the last two sessions
_RUNS_PER_BLOCK = 10


def outcome_map(
    decays: Floats, runs: int, seed: int, runner: Runner, silent_trials: int = 5
) -> pd.DataFrame:
    """For each row (nu_pos, nu_neg), the mean totals of sessions 5-6 and their standard errors.

    All learners meet the same `runs` schedules and choice noise, so they differ by their decays
    alone. Nobody misses a trial.
    """
    points = np.tile(LEARNER.point, (len(decays), 1))
    points[:, [NU_POS, NU_NEG]] = decays
    task = DelayedFeedback(silent_trials=silent_trials, miss_rate=0.0)
    work = partial(_summed, task, points, seed)
    blocks = runner.map(work, in_blocks(range(runs), _RUNS_PER_BLOCK), "Outcome map")
    mean, square = (sum(block[name] for block in blocks) / runs for name in ("sum", "squares"))
    error = np.sqrt((square - mean**2) / (runs - 1))
    columns = ["nu_pos", "nu_neg", *KINDS, *(f"{kind}_se" for kind in KINDS)]
    return pd.DataFrame(np.hstack([decays, mean, error]), columns=columns)


def _summed(task: DelayedFeedback, points: Floats, seed: int, runs: range) -> Arrays:
    totals = []
    for run in runs:
        rng = generator(seed, "outcome map", run)
        schedule = task.schedule(rng)
        totals.append(final_totals(schedule, points, choice_noise(schedule, rng)))
    return {"sum": np.sum(totals, axis=0), "squares": np.square(totals).sum(axis=0)}


def final_totals(schedule: Schedule, points: Floats, noise: Floats) -> Floats:
    """(points, KINDS): the face values of the stimuli chosen in the last two sessions."""
    pairs = schedule.state[-_COUNTED:]
    payoff, delay = terms(tuple(schedule.options))
    worth = payoff[pairs, :, None] * ((delay[pairs, :, None] > 0) == (False, True))
    first, gain = worth[:, 0].sum(axis=0), worth[:, 1] - worth[:, 0]
    play = lanes_player(ACTOR_CRITIC, schedule, noise)
    gains = [play(batch)[0][-_COUNTED:].T @ gain for batch in in_blocks(points, WIDTH)]
    return first + np.concatenate(gains)[: len(points)]
