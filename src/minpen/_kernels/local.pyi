from typing import Any

from minpen._arrays import Bools, Floats, Ints

def limit_to_neighbours(sizes: Floats, ratio: float, floor: float) -> Floats:
    """Limits each size to `ratio` times the median of the five around it, or at least times `floor`."""

def mean_steps(steps: Floats, boundaries: Ints, half: int) -> tuple[Floats, Any]:
    """By point: the mean of `half` steps on each side under a triangle, and the share of it that fits."""

def mean_surprise(means: Floats, shares: Any, usual: float, floor: float, most: float) -> float:
    """The mean of share * (2 (mean - usual) / (mean + usual))², each limited to `most`."""

def keep_surprises(means: Floats, shares: Any, usual: float, floor: float, threshold: float) -> None:
    """In place, a mean becomes the usual one up to a surprise of `threshold`, and soon after is kept."""

def distances(
    values: Floats, boundaries: Ints, spreads: Floats, run: int, jump: float
) -> tuple[Floats, Bools]:
    """Each point's distance from its level, in spreads; and where it moves by over `jump` spreads.

    A level moves only as far as `run` points in a row allow, or one fewer at the end of a group. It is
    followed from both sides, and taken midway, but within a spread of the side nearer to the point.
    Jumps are those of the nearer side.
    """

def step_moments(
    values: Floats, weights: Floats | None, skipped_steps: Bools, limit: float
) -> tuple[float, float, float]:
    """Of the steps' half squares at weight 1, up to `limit`: the count, the sum, and the sum of their
    products with the third before."""
