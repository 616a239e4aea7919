# The dynamic programs that serve any segment cost. baseline.pyi documents them.
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memcpy
from libcpp.memory cimport unique_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

import numpy as np


cdef extern from "costs/table.hpp" namespace "minpen::dynamic" nogil:
    const int kTile

    cdef struct CostInput:
        Py_ssize_t n_points, n_channels, n_weight_columns, n_parameters
        const double* values
        const double* weights
        const double* parameters

    cdef cppclass Sweep:
        Py_ssize_t work
        void restart(Py_ssize_t begin, Py_ssize_t end, Py_ssize_t min_size)
        int advance() except +
        Py_ssize_t n_slots()
        bint prunes()

    unique_ptr[Sweep] make_sweep(const string& cost, const CostInput& input) except +
    unique_ptr[Sweep] make_supplied_sweep(
        int (*fill)(void*, Py_ssize_t, Py_ssize_t, int, double*) except -1 nogil, void* context
    ) except +


cdef int fill_costs(void* cost, Py_ssize_t oldest, Py_ssize_t first, int count, double* costs) except -1 with gil:
    """An exception stays set while the C++ unwinds, and Cython then raises it."""
    cdef const double[:, ::1] table = (<object>cost)(oldest, first, count)
    if table.shape[0] != first + count - oldest or table.shape[1] != count:
        raise ValueError("The table of costs has the wrong shape.")
    memcpy(costs, &table[0, 0], table.shape[0] * count * sizeof(double))
    return 0


cdef Sweep* new_sweep(
    cost, const double[:, ::1] values, const double[:, ::1] weights, const double[::1] parameters
) except NULL:
    if values.shape[0] > INT32_MAX:
        raise ValueError(f"At most {INT32_MAX} points can be segmented at once.")
    cdef CostInput data
    data.n_points, data.n_channels, data.values = values.shape[0], values.shape[1], &values[0, 0]
    data.n_weight_columns = data.n_parameters = 0
    data.weights = NULL
    data.parameters = NULL
    if weights is not None:
        data.n_weight_columns, data.weights = weights.shape[1], &weights[0, 0]
    if parameters is not None:
        data.n_parameters, data.parameters = parameters.shape[0], &parameters[0]
    prepare_to_throw()
    if callable(cost):
        return make_supplied_sweep(fill_costs, <void*>cost).release()
    return make_sweep(cost.encode(), data).release()


cdef inline int poll_sweep(Sweep* sweep, object progress, Py_ssize_t done, Py_ssize_t total) except -1 nogil:
    """Polls, and reports progress, if some tens of milliseconds of work have been done."""
    if sweep.work >= 1 << 24:
        sweep.work = 0
        poll()
        with gil:
            if progress is not None:
                progress(done, total)
    return 0


include "dynamic_path.pxi"

include "dynamic_penalised.pxi"

include "vector_math.pxi"
