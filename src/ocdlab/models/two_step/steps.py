"""How two-step trials lie in `Choices`, and the pairs of trials that show staying.

A trial is an episode of two steps, and is missed whole. Its first step is in state 0. Option a
usually leads to state 1 + a, where the second step has the trial's outcome of 1 or 0. The column
`common` is 1 on both steps where it did lead there, 0 where not, and NaN where that is not known.
"""

import numpy as np

from ocdlab.core.arrays import Ints
from ocdlab.core.choices import MISSED, Choices

KIND = "two-step learning"
STEPS = 2
FIRST_STATE = 0
P_COMMON = 0.7

# What the trial before was. Its place here is a pair's cell.
CELLS = ("rewarded, common", "rewarded, rare", "unrewarded, common", "unrewarded, rare")
NO_PAIR = -1


def cell_of(outcome: float, common: float) -> int:
    """It works on arrays too."""
    return 2 * (outcome <= 0) + (common == 0)


def pair_cells(choices: Choices) -> Ints:
    """By trial, the cell of the pair that it ends. NO_PAIR unless it and the last are whole."""
    common = choices.columns["common"][::STEPS]
    telling = choices.learned_from[1::STEPS] & ~np.isnan(common)
    own = np.where(telling, cell_of(choices.outcome[1::STEPS], common), NO_PAIR)  # type: ignore[arg-type]
    cells = np.concatenate([[NO_PAIR], own[:-1]])
    cells[choices.choice[::STEPS] == MISSED] = NO_PAIR
    if choices.reset is not None:
        cells[1:][np.diff(choices.reset[::STEPS]) != 0] = NO_PAIR
    return cells


def last_first_choice(choices: Choices) -> Ints:
    """By trial, the first choice of the trial before."""
    return np.concatenate([[MISSED], choices.choice[:-STEPS:STEPS]])
