"""Scoring several people's points in one call, and the unit of their outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocdlab.core.arrays import Floats, Ints
from ocdlab.core.choices import Choices
from ocdlab.core.model import JointScorer, Model


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """The trials are packed at the first call, which may be on another machine."""

    model: Model
    people: Sequence[Choices]

    def __call__(self, owner: Ints, points: Floats) -> Floats:
        """Points (n, m, k), of which row i is person `owner[i]`'s -> (n, m). Owners are sorted."""
        n, m, k = points.shape
        edges = m * np.searchsorted(owner, np.arange(len(self.people) + 1))
        return self._score(edges, points.reshape(n * m, k)).reshape(n, m)

    @cached_property
    def _score(self) -> JointScorer:
        return self.model.likelihoods(self.people)


@dataclass(frozen=True, eq=False)
class Units:
    """For each free parameter: its value in the file = shift + scale * its value in its `prior`."""

    shift: Floats
    scale: Floats

    @classmethod
    def of(cls, model: Model, people: Sequence[Choices]) -> "Units":
        """From the mean and SD of these people's outcomes."""
        outcomes = np.concatenate([each.answered_outcomes for each in people])
        outcomes = outcomes if len(outcomes) else np.zeros(1)
        spread = outcomes.std() if np.ptp(outcomes) else abs(outcomes[0]) or 1.0
        is_level = np.array([each.outcome_level for each in model.free])
        per_outcome = np.array([each.per_outcome for each in model.free])
        scale = np.select([is_level, per_outcome], [spread, 1 / spread], 1.0)
        return cls(np.where(is_level, outcomes.mean(), 0.0), scale)

    def in_file(self, unitless: Floats) -> Floats:
        return self.shift + self.scale * unitless

    def unitless(self, values: Floats) -> Floats:
        return (values - self.shift) / self.scale
