"""Exact change-point segmentation and model selection, with nothing to tune."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from minpen import penalties
from minpen._changepoints.noise import Noise
from minpen._changepoints.path import SegmentationPath, segment_path
from minpen._changepoints.result import Segmentation
from minpen._changepoints.segment import segment
from minpen._histograms.histogram import histogram
from minpen._histograms.regressogram import regressogram
from minpen._histograms.result import Histogram, Regressogram
from minpen._selection.calibrate import calibrate
from minpen._selection.doubts import CalibrationWarning
from minpen._selection.result import Calibration
from minpen._variables.denoise import Denoised, denoise
from minpen._variables.select import Selection, select_variables

if TYPE_CHECKING:
    from minpen import genomics as genomics
    from minpen._changepoints.estimator import Segmenter as Segmenter

__version__ = "0.1.0"

__all__ = [
    "Calibration",
    "CalibrationWarning",
    "Denoised",
    "Histogram",
    "Noise",
    "Regressogram",
    "Segmentation",
    "SegmentationPath",
    "Selection",
    "calibrate",
    "denoise",
    "histogram",
    "penalties",
    "regressogram",
    "segment",
    "segment_path",
    "select_variables",
]


def __getattr__(name: str) -> Any:
    """Loads the parts that need heavy libraries when they are first used."""
    if name == "Segmenter":
        return import_module("minpen._changepoints.estimator").Segmenter
    if name == "genomics":
        return import_module("minpen.genomics")
    raise AttributeError(f"module 'minpen' has no attribute {name!r}")
