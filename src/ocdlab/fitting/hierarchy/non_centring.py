"""Holding people at their place in the approximation's posterior while the population moves.

Each offset and deviation is kept as standard normal scores of its distribution given the sites
(Papaspiliopoulos et al. 2007, doi:10.1214/088342307000000014). The scores go through a triangular
factor, in which the parameter that is least certain leads. A change of a correlation then moves
the others to suit it, and so moves everybody as little as it can.
"""

import numpy as np

from ocdlab.core.arrays import Floats, floats
from ocdlab.fitting.hierarchy import marginal
from ocdlab.fitting.hierarchy.approximation import Approximation, in_lanes


class NonCentring:
    """Means and z are (visits, k, WIDTH). Scores have that shape, in an order of their own."""

    def __init__(self, approximation: Approximation, mode: Floats) -> None:
        self._approximation = approximation
        precisions, pulls = approximation.sites
        factor = approximation.layout.unpacked(mode[None])[1][0, -1]
        covariances = factor @ np.linalg.inv(np.eye(len(factor)) + factor.T @ precisions @ factor)
        self._order = np.argsort(np.einsum("vij,ij->i", covariances, factor))
        self._back = np.argsort(self._order)
        self._sites = (
            floats(precisions[:, self._order][..., self._order]),
            floats(pulls[:, self._order]),
        )

    def lanes(self, populations: Floats) -> tuple[Floats, Floats]:
        """The coefficients and factors, as the methods below take them."""
        coefficients, factors = self._approximation.layout.unpacked(populations)
        # An RQ decomposition, which keeps the reordered factors upper triangular.
        flipped = np.linalg.qr(factors[..., self._order[::-1], :].swapaxes(-1, -2), mode="r")
        flipped *= np.sign(np.diagonal(flipped, 0, -2, -1))[..., None]
        upper = flipped.swapaxes(-1, -2)[..., ::-1, ::-1]
        return in_lanes(coefficients[..., self._order]), in_lanes(upper)

    def means(self, lanes: tuple[Floats, Floats], offset_scores: Floats) -> Floats:
        """Each visit's prediction plus its person's offset."""
        design = self._approximation.x, self._approximation.edges
        means = marginal.visit_means(*design, *self._sites, *lanes, offset_scores)
        return means.take(self._back, axis=1)

    def placed(self, lanes: tuple[Floats, Floats], means: Floats, scores: Floats) -> Floats:
        ordered = means.take(self._order, axis=1)
        deviations = marginal.deviations(*self._sites, ordered, lanes[1][-1], scores, False)
        return means + deviations.take(self._back, axis=1)

    def scores(self, lanes: tuple[Floats, Floats], means: Floats, z: Floats) -> Floats:
        """The reverse of `placed`."""
        ordered, deviations = (each.take(self._order, axis=1) for each in (means, z - means))
        return marginal.deviations(*self._sites, ordered, lanes[1][-1], deviations, True)
