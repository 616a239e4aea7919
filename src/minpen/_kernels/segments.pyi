from minpen._arrays import Floats, Ints

def all_finite(values: Floats) -> bool: ...
def power_of_two(values: Floats) -> float:
    """The one just below the largest magnitude."""

def centre(values: Floats) -> tuple[Floats, float]:
    """The values over their `power_of_two`, less a rough median; and that power."""

def step_sizes(values: Floats, weights: Floats | None) -> Floats:
    """Between neighbours, at weight 1."""

def least_steps(values: Floats, weights: Floats | None) -> Floats:
    """Each column's smallest step between unequal neighbours, or 0. A value of weight 0 is skipped."""

def squared_distances(rows: Floats) -> Floats:
    """Between every two rows."""

def summarise(values: Floats, weights: Floats | None, starts: Ints) -> tuple[Floats, float]:
    """The segments' means, by channel if need be, and the residual sum of squares. NaN is skipped."""
