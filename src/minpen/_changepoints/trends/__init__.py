"""The default for straight lines: outliers and seasons go, and smooth noise leaves only the large turns."""

from minpen._changepoints.trends.method import segment_trends

__all__ = ["segment_trends"]
