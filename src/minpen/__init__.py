"""Exact change-point segmentation and model selection, with nothing to tune."""

from minpen._changepoints.path import SegmentationPath, segment_path
from minpen._changepoints.result import Segmentation
from minpen._changepoints.segment import segment
from minpen._selection.calibrate import calibrate
from minpen._selection.result import Calibration

__version__ = "0.1.0"

__all__ = [
    "Calibration",
    "Segmentation",
    "SegmentationPath",
    "calibrate",
    "segment",
    "segment_path",
]
