from minpen._arrays import Floats, Ints

def summarise(values: Floats, weights: Floats | None, starts: Ints) -> Floats:
    """Three rows: each segment's total weight, mean and residual sum of squares."""
