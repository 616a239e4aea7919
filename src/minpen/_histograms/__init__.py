"""Piecewise constant densities (histograms) and regression functions (regressograms)."""
