"""Exact change-point segmentation and model selection, with nothing to tune."""

from importlib import import_module
from threading import RLock
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each public name is loaded from its module when it is first used. None marks a submodule.
_HOMES = {
    "Calibration": "_selection.result",
    "CalibrationWarning": "_selection.doubts",
    "Denoised": "_variables.denoise",
    "Histogram": "_histograms.result",
    "Noise": "_changepoints.noise",
    "Regressogram": "_histograms.result",
    "Segmentation": "_changepoints.result",
    "SegmentationPath": "_changepoints.path",
    "Segmenter": "_changepoints.estimator",
    "Selection": "_variables.select",
    "calibrate": "_selection.calibrate",
    "denoise": "_variables.denoise",
    "genomics": None,
    "histogram": "_histograms.histogram",
    "penalties": None,
    "regressogram": "_histograms.regressogram",
    "segment": "_changepoints.segment",
    "segment_path": "_changepoints.path",
    "select_variables": "_variables.select",
}

if TYPE_CHECKING:  # Type checkers and editors cannot read the table. A test keeps the two alike.
    from minpen import genomics as genomics
    from minpen import penalties as penalties
    from minpen._changepoints.estimator import Segmenter as Segmenter
    from minpen._changepoints.noise import Noise as Noise
    from minpen._changepoints.path import SegmentationPath as SegmentationPath
    from minpen._changepoints.path import segment_path as segment_path
    from minpen._changepoints.result import Segmentation as Segmentation
    from minpen._changepoints.segment import segment as segment
    from minpen._histograms.histogram import histogram as histogram
    from minpen._histograms.regressogram import regressogram as regressogram
    from minpen._histograms.result import Histogram as Histogram
    from minpen._histograms.result import Regressogram as Regressogram
    from minpen._selection.calibrate import calibrate as calibrate
    from minpen._selection.doubts import CalibrationWarning as CalibrationWarning
    from minpen._selection.result import Calibration as Calibration
    from minpen._variables.denoise import Denoised as Denoised
    from minpen._variables.denoise import denoise as denoise
    from minpen._variables.select import Selection as Selection
    from minpen._variables.select import select_variables as select_variables
else:
    # `import *` must neither need scikit-learn nor load polars.
    __all__ = sorted(_HOMES.keys() - {"Segmenter", "genomics"})

    _IMPORTING = RLock()  # Threads that enter a package by different modules can break each other's import.

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'minpen' has no attribute {name!r}")
        with _IMPORTING:
            module = import_module(f"minpen.{_HOMES[name] or name}")
        globals()[name] = getattr(module, name) if _HOMES[name] else module
        return globals()[name]

    def __dir__():
        from importlib.util import find_spec

        # help() reads every name listed here, so list only those that can load.
        unavailable = set() if find_spec("sklearn") else {"Segmenter"}
        return sorted({*globals(), *_HOMES} - unavailable)
