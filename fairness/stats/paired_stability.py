"""The population stability index (PSI) of two models' scores on the same rows, with its confidence interval."""

import numpy as np
from scipy.special import chdtri

from fairness.stats.estimate import FloatArray, Interval

# The logarithm of an empty bin is infinite, so it counts as this many rows.
_ROWS_IN_EMPTY_BIN = 0.5


@np.errstate(divide="ignore", invalid="ignore")
def paired_stability(weights: FloatArray, squares: FloatArray, alpha: float) -> Interval:
    """Returns each group's sum((q - p) ln(q / p)), from sums of w and w^2 by group, champion's bin and challenger's.

    The root of a PSI is close to a distance between the histograms p and q. So it is off by at most the length of the
    error in q - p, which comes only from the rows that change bins. That length squared is taken as a scaled
    chi-square (Satterthwaite, 1946). The bound holds in every direction at once, which makes the interval cautious.
    """
    total = weights.sum(axis=(1, 2))[:, None]
    one_row = squares.sum(axis=(1, 2))[:, None] / total**2
    shares = (weights.sum(axis=axis) / total for axis in (2, 1))
    before, after = (np.where(each > 0, each, _ROWS_IN_EMPTY_BIN * one_row) for each in shares)
    psi = ((after - before) * np.log(after / before)).sum(axis=1)

    moves, identity = (squares + squares.transpose(0, 2, 1)) / total[..., None] ** 2, np.eye(weights.shape[1])
    # One move is added for each bin, so that seeing none does not pass for certainty.
    covariance = identity * (moves.sum(axis=2) + one_row**2)[..., None] - moves
    scale = (before * after) ** -0.25
    covariance *= scale[:, :, None] * scale[:, None, :]
    trace = np.trace(covariance, axis1=1, axis2=2)
    freedom = trace**2 / (covariance**2).sum(axis=(1, 2))
    margin = np.sqrt(trace * chdtri(freedom, alpha) / freedom)
    return Interval(psi, np.maximum(np.sqrt(psi) - margin, 0) ** 2, (np.sqrt(psi) + margin) ** 2)
