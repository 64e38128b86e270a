"""Running a user's learner: scoring, predicting, recording and playing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from scipy.special import softmax

from ocdlab.compute.borrowing import borrowed
from ocdlab.compute.fingerprint import fingerprint
from ocdlab.compute.jit import OPTIONS, PLAIN
from ocdlab.core.arrays import Floats, floats
from ocdlab.core.choices import MISSED, Choices
from ocdlab.core.errors import InputError
from ocdlab.core.model import Scorer
from ocdlab.core.schedule import Schedule, choice_noise
from ocdlab.models.custom import compile as custom_code
from ocdlab.models.custom.task_view import (
    CHOSEN,
    OUT_OF_TURN,
    PREDICT,
    PRODUCT,
    SCORE,
    TOTAL,
    Trials,
    recorded,
    scheduled,
    with_records,
)

# By the code's fingerprint, as a cluster's worker receives a new copy with every block.
_kernels: dict[str, Any] = {}
_as_tuple: Any = (lambda values, count: tuple(values)) if PLAIN else to_fixed_tuple


@dataclass(frozen=True, eq=False)
class Learner:
    """A user's function, with the names of the columns that it reads and the values it records."""

    function: FunctionType
    key: str
    columns: tuple[str, ...]
    records: tuple[str, ...]

    @classmethod
    def of(
        cls, function: FunctionType, columns: tuple[str, ...], records: tuple[str, ...]
    ) -> "Learner":
        code = custom_code.snapshot(function)
        return cls(code, fingerprint(code), columns, records)

    def scorer(self, choices: Choices) -> Scorer:
        self._require_care_for_feedback(choices)
        task = recorded(choices, SCORE, self.columns)
        return lambda points: self._run(lambda: task, points)[1]

    def predict(self, choices: Choices, point: Floats) -> Floats:
        return softmax(self._followed(choices, point).own_table, axis=1)

    def trialwise(self, choices: Choices, point: Floats) -> dict[str, Floats]:
        return self._followed(choices, point).record._asdict()

    def play(self, schedule: Schedule, point: Floats, rng: np.random.Generator) -> Choices:
        self._require_care_for_feedback(schedule.blank())
        start = partial(scheduled, schedule, choice_noise(schedule, rng), self.columns)
        task = self._run(start, point[None])[0]
        return schedule.played(task.own_choices, task.own_outcomes, task.own_course.state)

    def _followed(self, choices: Choices, point: Floats) -> Trials:
        self._require_care_for_feedback(choices)
        return self._run(partial(recorded, choices, PREDICT, self.columns), point[None])[0]

    def _require_care_for_feedback(self, choices: Choices) -> None:
        """A learner that never asks would take the lack of an outcome for one."""
        unseen = (choices.choice != MISSED) & ~choices.learned_from
        if unseen.any() and not custom_code.mentions(self.function, "feedback"):
            raise InputError(
                f"{custom_code.start_of(self.function)}: some trials have no feedback, and "
                f"{self.function.__name__} would learn from them. After task.choose, learn only "
                "`if task.feedback[trial]:`."
            )

    def _run(self, start: Callable[[], Trials], points: Floats) -> tuple[Trials, Floats]:
        """Play at each point: the trials afterwards, and log likelihoods if they are scored."""
        task = with_records(start(), self.records)
        scores = np.empty(len(points))
        try:
            self._kernel()(tuple(task), floats(points), scores)
        except Exception as error:
            afresh = with_records(start(), self.records)._replace(own_tally=floats([0, 1, 0]))
            raise self._explained(afresh, points[np.isnan(scores).argmax()], error) from None
        return task, scores

    def _kernel(self) -> Any:
        if self.key not in _kernels:  # threads that race here all get the first one
            _kernels.setdefault(self.key, _over_points(self.function))
        return _kernels[self.key]

    def _explained(self, task: Trials, point: Floats, failure: Exception) -> InputError:
        """Compiled code gives no line numbers, so the failed run is repeated in Python."""
        try:
            with np.errstate(all="ignore"):
                self.function(task, *point)
        except Exception as error:
            return custom_code.python_mistake(self.function, error)
        if (chosen := task.own_tally[CHOSEN]) < len(task.trials):
            return InputError(
                f"{custom_code.start_of(self.function)}: {self.function.__name__} ended after "
                f"{chosen:.0f} of {len(task.trials)} trials. {OUT_OF_TURN}"
            )
        return custom_code.compiler_mistake(self.function, failure)


def _over_points(function: FunctionType) -> Any:
    play = custom_code.compiled(function)
    n_parameters = function.__code__.co_argcount - 1

    @numba.njit(**OPTIONS, no_cfunc_wrapper=True)
    def run(fields: Any, points: Floats, scores: Floats) -> None:
        scores.fill(np.nan)  # so the first NaN is the point that failed
        tally = np.empty(3)  # of this call alone, so that threads can share a scorer
        task = Trials(*(fields[:-1] + (tally,)))  # noqa: RUF005 (Numba takes only one starred)
        for index in range(len(points)):
            tally[TOTAL] = 0.0
            tally[PRODUCT] = 1.0
            tally[CHOSEN] = 0.0
            task.own_records.fill(np.nan)
            play(borrowed(task), *_as_tuple(points[index], n_parameters))
            if tally[CHOSEN] < len(task.trials):
                raise ValueError(OUT_OF_TURN)
            total = tally[TOTAL] - math.log(tally[PRODUCT])
            scores[index] = total if total <= 0 else -math.inf  # NaN: it diverged

    return run
