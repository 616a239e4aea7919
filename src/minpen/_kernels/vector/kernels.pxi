# Everything that is built once per instruction set.
from minpen._kernels.interrupt cimport poll, prepare_to_throw

include "engine.pxi"

include "dynamic.pxi"
