"""Logistic regression, for a small fit that is made in Python."""

from typing import Any

import numpy as np


def fit(inputs: Any, truths: Any, shares: Any, penalty: float) -> Any:
    """The bias and then the weights, by Newton's method. `shares` says how much each input counts."""
    x = np.c_[np.ones(len(inputs)), np.array(inputs)]
    ridge = np.diag([0.0] + [penalty] * (x.shape[1] - 1))
    weights = np.zeros(x.shape[1])
    for _ in range(20):
        chance = 1 / (1 + np.exp(-x @ weights))
        curvature = x.T * (shares * chance * (1 - chance)) @ x + ridge
        weights -= np.linalg.solve(curvature, x.T @ (shares * (chance - truths)) + ridge @ weights)
    return weights
