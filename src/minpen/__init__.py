"""Exact change-point segmentation and model selection, with nothing to tune."""

__version__ = "0.1.0"

__all__: list[str] = []
