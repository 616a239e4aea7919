"""Exact change-point segmentation and model selection, with nothing to tune."""

from minpen._selection.calibrate import calibrate
from minpen._selection.result import Calibration

__version__ = "0.1.0"

__all__ = [
    "Calibration",
    "calibrate",
]
