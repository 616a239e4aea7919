"""Histograms and a regressogram of simulated data: python examples/histograms.py [PICTURE]"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import minpen

rng = np.random.default_rng(0)
peaked = np.append(rng.normal(size=2500), rng.normal(1, 0.05, 300))
cloud = rng.normal(size=(20_000, 2)) @ [[1, 0.7], [0, 0.7]]
x = rng.random(1000)
y = np.sin(6 * x) + 0.6 * x * rng.normal(size=1000)

results = [
    minpen.histogram(peaked),
    minpen.histogram(peaked, bins="irregular"),
    minpen.histogram(rng.negative_binomial(4, 0.1, 1000)),
    minpen.histogram(cloud),
    minpen.regressogram(x, y),
    minpen.regressogram(x, y, bins="irregular"),
]
figure, axes = plt.subplots(2, 3, figsize=(13, 7), layout="constrained")
for result, ax in zip(results, axes.flat, strict=True):
    print(result)
    result.plot(ax)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "histograms.png")
