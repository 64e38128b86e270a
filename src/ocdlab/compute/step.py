"""A task's step, for kernels."""

from ocdlab.compute.jit import inline
from ocdlab.core.step import pay_out
from ocdlab.core.step import step as _plain_step

inline(pay_out)
step = inline(_plain_step)
