from minpen._arrays import Floats, Ints

def bin_squares(
    starts: Ints, sizes: Ints, moments: Floats, weights: Floats | None = None, training: Floats | None = None
) -> Floats: ...
