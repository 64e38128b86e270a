"""A task's step, for kernels."""

from ocdlab.compute.jit import inline
from ocdlab.core.step import layer, move_on, pay_out, step

__all__ = ["move_on", "pay_out", "step"]

for _function in (layer, move_on, pay_out, step):
    inline(_function)
