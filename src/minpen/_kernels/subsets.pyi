import numpy as np
from numpy.typing import NDArray

from minpen._arrays import Floats

def best_subsets(triangle: Floats, max_size: int) -> tuple[Floats, NDArray[np.uint64]]: ...
