from minpen._arrays import Floats, Ints

def calm_means(blocks: Floats) -> Floats:
    """The mean of each row without its two largest entries. None is negative."""

def running_median(values: Floats, boundaries: Ints, width: int) -> Floats:
    """Of an odd number of points inside one group, whose ends share the nearest full window."""

def pull_in(values: Floats, medians: Floats, weights: Floats | None, spreads: Floats, reach: float) -> Floats:
    """Moves each value to within reach * spread / sqrt(weight) of its median.

    A median that far from both its neighbours, halfway up a step, gives way to the nearer one.
    """
