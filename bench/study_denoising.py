"""`denoise` against scikit-image, on Donoho and Johnstone's four signals in simulated noise of variance 1.

scikit-image is given whichever wavelet, rule and mode has the least true error on each signal.
Run: python bench/study_denoising.py [--runs N]
"""

import argparse
from functools import partial
from itertools import product

import numpy as np
import pywt
from skimage.restoration import denoise_wavelet

import minpen

SIGNALS = ("Blocks", "Bumps", "HeaviSine", "Doppler")
SETTINGS = [(2048, 7), (500, 3), (10_000, 3)]  # The length, and the signal's standard deviation.
WAVELETS = ("haar", "db2", "db3", "db4", "db8", "sym4", "sym6", "sym8", "coif1", "coif2", "coif3")
PEERS = [
    partial(denoise_wavelet, wavelet=wavelet, method=rule, mode=mode)
    for wavelet, rule, mode in product(WAVELETS, ("BayesShrink", "VisuShrink"), ("soft", "hard"))
]


def compare(name, n, spread, runs):
    signal = pywt.data.demo_signal(name, n)[:n]
    signal *= spread / signal.std()
    noisy = signal + np.random.default_rng(1).standard_normal((runs, n))
    ours = np.mean([(minpen.denoise(y).fitted - signal) ** 2 for y in noisy])
    return ours, min(np.mean([(peer(y) - signal) ** 2 for y in noisy]) for peer in PEERS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    print("| n | Signal / noise |", " | ".join(SIGNALS), "|\n" + "|---" * 6 + "|")
    for n, spread in SETTINGS:
        cells = ("{:.3f} ({:.3f})".format(*compare(name, n, spread, runs)) for name in SIGNALS)
        print(f"| {n} | {spread} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
