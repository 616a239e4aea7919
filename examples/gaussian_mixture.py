"""Chooses the number of components of scikit-learn's GaussianMixture, on simulated data.

Run: python examples/gaussian_mixture.py [PLOT.png]
"""

import sys

import numpy as np
from sklearn.mixture import GaussianMixture

import minpen

rng = np.random.default_rng(0)
centres = np.array([[0, 0], [5, 0], [0, 5], [5, 6]])
points = centres[rng.integers(4, size=600)] + rng.standard_normal((600, 2))

# The slope is measured on models that are too large, so go well beyond any plausible answer.
counts = np.arange(1, 21)
models = [GaussianMixture(count, n_init=3, random_state=0).fit(points) for count in counts]
contrast = [-model.score(points) * len(points) for model in models]  # Negative log-likelihood.
parameters = 6 * counts - 1  # A weight, two means and three covariances each; the weights sum to 1.

calibration = minpen.calibrate(contrast, parameters, complexity=counts, n_samples=len(points))
print(calibration)
print(f"{models[calibration.index].n_components} components")
if len(sys.argv) > 1:
    calibration.plot().savefig(sys.argv[1])
