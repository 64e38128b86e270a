"""The task as a user's learner sees it. One `choose` serves scoring, prediction and simulation."""

import math
from collections import namedtuple
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload_method

from ocdlab.compute.borrowing import borrowed
from ocdlab.compute.jit import OPTIONS, kernel
from ocdlab.compute.step import step
from ocdlab.core.arrays import Bools, Floats, Ints, ints
from ocdlab.core.checks import only
from ocdlab.core.choices import MISSED, Choices
from ocdlab.core.schedule import Schedule
from ocdlab.core.step import Course

SCORE, PREDICT, PLAY = range(3)
# The places in `tally`: the log likelihood is TOTAL - log(PRODUCT), of softmax denominators.
TOTAL, PRODUCT, CHOSEN = range(3)
_LARGEST_PRODUCT = 1e280

OUT_OF_TURN = "Call task.choose(trial, preferences) once for each trial of task.trials, in order."

_NO_TRIALS = np.empty(0, bool)
_NO_TABLE = np.empty((0, 0, 0))
_NO_COURSE = Course(ints([]), _NO_TRIALS, _NO_TRIALS, _NO_TABLE, ints(_NO_TABLE), ints(_NO_TABLE))


class Trials(NamedTuple):
    """The first argument of a learner. Of its arrays, only those of `record` can be changed.

    trials: the numbers of the answered trials, from 0; a missed trial leaves a gap.
    state, session, episode, missed, feedback: by trial number.
    n_offered: by state.
    stimulus: by state and option.
    columns, record: an array by trial number for each name that the learner declares.
    The fields that begin with `own_` are not for learners.
    """

    n_trials: int
    n_states: int
    n_options: int
    n_stimuli: int
    trials: Ints
    state: Ints
    session: Ints
    episode: Ints
    missed: Bools
    feedback: Bools
    n_offered: Ints
    stimulus: Ints
    columns: Any
    record: Any
    own_mode: int
    own_choices: Ints
    own_outcomes: Floats
    own_table: Floats  # PREDICT: the preferences. PLAY: Gumbel noise
    own_course: Course
    own_columns: Floats  # what `columns` are views of
    own_column_offers: Floats  # PLAY: their values by column, trial and option
    own_records: Floats  # what `record` are views of
    own_tally: Floats

    def choose(self: Any, trial: int, preferences: Any) -> tuple[int, float]:
        """The option chosen, with chances softmax(preferences), and the outcome that is shown.

        The outcome is NaN on a trial without feedback.
        """
        tally = self.own_tally
        turn = int(tally[CHOSEN])
        if turn >= len(self.trials) or self.trials[turn] != trial:
            raise ValueError(OUT_OF_TURN)
        n_offered = self.n_offered[self.state[trial]]
        if len(preferences) != self.n_options and len(preferences) != n_offered:
            raise ValueError("Give task.choose one preference for each of task.n_options options.")
        tally[CHOSEN] += 1
        if self.own_mode == PLAY:
            best = 0
            top = -math.inf
            for option in range(n_offered):
                appeal = preferences[option] + self.own_table[trial, option]
                if appeal > top:
                    best = option
                    top = appeal
            self.own_choices[trial] = best
            columns = self.own_columns, self.own_column_offers
            _play(self.own_course, trial, best, self.own_outcomes, *columns)
            return best, self.own_outcomes[trial] if self.feedback[trial] else math.nan
        choice = self.own_choices[trial]
        if self.own_mode == PREDICT:
            for option in range(n_offered):
                self.own_table[trial, option] = preferences[option]
        else:
            # The softmax's denominator, in units of the largest term so far.
            top = preferences[0]
            denominator = 1.0
            for option in range(1, n_offered):
                if preferences[option] != -math.inf:
                    lead = preferences[option] - top
                    ratio = math.exp(-abs(lead))
                    denominator = denominator * ratio + 1 if lead > 0 else denominator + ratio
                    top = max(top, preferences[option])
            tally[TOTAL] += preferences[choice] - top
            tally[PRODUCT] *= denominator
            if tally[PRODUCT] > _LARGEST_PRODUCT:
                tally[TOTAL] -= math.log(tally[PRODUCT])
                tally[PRODUCT] = 1.0
        return choice, self.own_outcomes[trial]


@kernel
def _play(
    course: Course,
    trial: int,
    choice: int,
    outcomes: Floats,
    columns: Floats,
    column_offers: Floats,
) -> None:
    """A kernel of its own, so that it is not compiled again with every learner."""
    step(borrowed(course), trial, choice, outcomes)
    for column in range(len(columns)):
        columns[column, trial] = column_offers[column, trial, choice]


@overload_method(types.NamedTuple, "choose", jit_options={**OPTIONS, "forceinline": True})
def _compiled_choose(self: Any, trial: int, preferences: Any) -> Any:
    return Trials.choose if self.instance_class is Trials else None


def recorded(choices: Choices, mode: int, columns: tuple[str, ...]) -> Trials:
    """Trials that have been played, to SCORE or PREDICT."""
    missed = choices.choice == MISSED
    episode = np.zeros(len(choices)) if choices.episode is None else choices.episode
    values = np.array([choices.columns[name] for name in columns], float).reshape(-1, len(choices))
    absent = np.arange(choices.n_options) >= choices.n_offered[choices.state, None]
    return Trials(
        n_trials=len(choices),
        n_states=len(choices.options),
        n_options=int(choices.n_options),
        n_stimuli=int(choices.stimulus.max()) + 1,
        trials=_read_only(ints(np.flatnonzero(~missed))),
        state=_read_only(ints(choices.state)),
        session=_read_only(ints(choices.session)),
        episode=_read_only(ints(episode)),
        missed=_read_only(missed),
        feedback=_read_only(choices.learned_from),
        n_offered=_read_only(choices.n_offered),
        stimulus=_read_only(choices.stimulus),
        columns=_named(columns)(*_read_only(values)),
        record=_named(())(),
        own_mode=mode,
        own_choices=ints(choices.choice),
        own_outcomes=only(choices.learned_from, choices.outcome),
        own_table=np.where(absent, -np.inf, 0.0),
        own_course=_NO_COURSE,
        own_columns=values,
        own_column_offers=_NO_TABLE,
        own_records=np.empty((0, 0)),
        own_tally=np.zeros(3),
    )


def scheduled(schedule: Schedule, noise: Floats, columns: tuple[str, ...]) -> Trials:
    """Trials to PLAY. A column that depends on the choice is NaN until that is made."""
    task = recorded(schedule.blank(), PLAY, columns)
    course = schedule.course()
    offers = np.empty((len(columns), *noise.shape))
    for place, name in enumerate(columns):
        offers[place] = schedule.columns[name].reshape(len(schedule), -1)
        if schedule.columns[name].ndim > 1:
            task.own_columns[place] = np.nan
    return task._replace(
        state=_read_only(course.state),
        own_choices=task.own_choices.copy(),
        own_outcomes=np.zeros(len(schedule)),
        own_table=noise,
        own_course=course,
        own_column_offers=offers,
    )


def with_records(task: Trials, names: tuple[str, ...]) -> Trials:
    """With new arrays for the values that a learner records."""
    if not names:
        return task
    values = np.full((len(names), task.n_trials), np.nan)
    return task._replace(record=_named(names)(*values), own_records=values)


@cache
def _named(names: tuple[str, ...]) -> Any:
    return namedtuple("Declared", names)


def _read_only(array: Any) -> Any:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
