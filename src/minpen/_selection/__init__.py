"""Calibration of penalties. Knows no model family, only a contrast and a shape per model."""
