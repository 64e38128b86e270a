"""The four chances of reward: random walks, reflected at two bounds.

A walk that agrees with the outcomes that a person saw is drawn on a grid, by forward filtering and
backward sampling (Frühwirth-Schnatter 1994, doi:10.1111/j.1467-9892.1994.tb00184.x).
"""

import functools
from typing import NamedTuple

import numpy as np

from ocdlab.compute.jit import kernel
from ocdlab.core.arrays import Floats, floats

_CELLS = 16


class Walk(NamedTuple):
    """drift: the SD of a step."""

    drift: float
    lowest: float
    highest: float

    def draw(self, n_trials: int, rng: np.random.Generator) -> Floats:
        """(trials, second states, options). Folding a free walk into the bounds reflects it."""
        width = self.highest - self.lowest
        walk = rng.uniform(0, width, (2, 2)) + rng.normal(0, self.drift, (n_trials, 2, 2)).cumsum(0)
        return self.highest - np.abs(walk - 2 * width * np.floor(walk / (2 * width)) - width)

    def draw_given(self, seen: Floats, rng: np.random.Generator) -> Floats:
        """`seen` has the same shape: 1 or 0 where an outcome was shown, and otherwise NaN."""
        by_option = floats(seen.reshape(len(seen), -1).T)
        chances = _sampled(*_grid(self), by_option, rng.random(by_option.shape))
        return chances.T.reshape(seen.shape)


@functools.lru_cache(maxsize=16)
def _grid(walk: Walk) -> tuple[Floats, Floats]:
    """The cells' middles, and the chances of moving between them, which are symmetric."""
    size = (walk.highest - walk.lowest) / _CELLS
    neighbours = np.eye(_CELLS, k=1) + np.eye(_CELLS, k=-1)
    diffusion = (neighbours - np.diag(neighbours.sum(axis=1))) * (walk.drift / size) ** 2 / 2
    rates, modes = np.linalg.eigh(diffusion)
    moves = (modes * np.exp(rates)) @ modes.T
    return walk.lowest + size * (np.arange(_CELLS) + 0.5), floats(moves.clip(0))


@kernel
def _sampled(middles: Floats, moves: Floats, seen: Floats, uniforms: Floats) -> Floats:
    chances = np.empty(seen.shape)
    for option in range(len(seen)):
        beliefs = _filtered(middles, moves, seen[option])
        onward = np.ones(_CELLS)  # the chance of moving to the cell drawn for the next trial
        for trial in range(len(beliefs) - 1, -1, -1):
            total = 0.0
            for cell in range(_CELLS):
                total += beliefs[trial, cell] * onward[cell]
                beliefs[trial, cell] = total
            cell = np.searchsorted(beliefs[trial], uniforms[option, trial] * total)
            chances[option, trial] = middles[cell]
            onward[:] = moves[cell]
    return chances


@kernel
def _filtered(middles: Floats, moves: Floats, seen: Floats) -> Floats:
    """(trials, cells): how likely each cell is, from one option's outcomes up to each trial."""
    beliefs = np.zeros((len(seen) + 1, _CELLS))
    beliefs[0] = 1.0
    for trial, outcome in enumerate(seen):
        total = 0.0
        for cell in range(_CELLS):
            if not np.isnan(outcome):
                beliefs[trial, cell] *= middles[cell] if outcome else 1 - middles[cell]
            total += beliefs[trial, cell]
        for cell in range(_CELLS):
            share = beliefs[trial, cell] / total
            for following in range(_CELLS):
                beliefs[trial + 1, following] += share * moves[cell, following]
    return beliefs[:-1]
