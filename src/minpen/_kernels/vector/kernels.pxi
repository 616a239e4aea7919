# Everything that is built once per instruction set.
from minpen._kernels.interrupt cimport poll

include "engine.pxi"

include "dynamic.pxi"
