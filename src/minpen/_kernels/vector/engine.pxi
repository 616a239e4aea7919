# Binds the pruned engine in csrc/engine.
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy
from libcpp.vector cimport vector as cpp_vector

import numpy as np


cdef extern from "engine/engine.hpp" namespace "minpen::engine" nogil:
    cdef struct Signal:
        const double* values
        const double* weights

    cdef cppclass EngineProblem "minpen::engine::Problem":
        Signal signal
        const Py_ssize_t* boundaries
        Py_ssize_t n_groups, min_size, n_lanes
        const double* penalties
        int (*poll)() except -1 nogil
        bint may_give_up

    cdef cppclass EngineSolution "minpen::engine::Solution":
        cpp_vector[double] costs
        cpp_vector[Py_ssize_t] starts(Py_ssize_t lane) except +

    void engine_solve "minpen::engine::solve"[Loss](EngineProblem&, Loss&, EngineSolution&) except +*

cdef extern from "engine/gaussian.hpp" nogil:
    cdef cppclass GaussianLoss "minpen::engine::Gaussian":
        pass

cdef extern from "engine/counts.hpp" nogil:
    cdef cppclass CountsLoss "minpen::engine::Counts":
        double dispersion


cdef const double* first_or_null(const double[::1] array) noexcept:
    if array is None:
        return NULL
    return &array[0]


cdef int copy_into(array, const void* source) except -1:
    """A typed memoryview would cost a tenth of a short signal's time."""
    cdef Py_buffer target
    PyObject_GetBuffer(array, &target, PyBUF_WRITABLE)
    if target.len:
        memcpy(target.buf, source, target.len)
    PyBuffer_Release(&target)
    return 0


cdef as_array(const cpp_vector[Py_ssize_t]& positions):
    array = np.empty(positions.size(), np.intp)
    copy_into(array, positions.data())
    return array


cdef class PrunedLanes:
    cdef EngineSolution solution

    def __init__(self, const double[::1] values, const double[::1] weights, const Py_ssize_t[::1] boundaries,
                 Py_ssize_t min_size, *, const double[::1] penalties=None, Py_ssize_t max_segments=0,
                 dispersion=None, bint may_give_up=False):
        cdef EngineProblem problem
        cdef GaussianLoss gaussian
        cdef CountsLoss counts
        problem.signal.values = &values[0]
        problem.signal.weights = first_or_null(weights)
        problem.boundaries = &boundaries[0]
        problem.n_groups = boundaries.shape[0] - 1
        problem.min_size = min_size
        problem.n_lanes = max_segments if penalties is None else penalties.shape[0]
        problem.penalties = first_or_null(penalties)
        problem.poll = poll
        problem.may_give_up = may_give_up
        prepare_to_throw()
        if dispersion is None:
            with nogil:
                engine_solve(problem, gaussian, self.solution)
        else:
            counts.dispersion = dispersion
            with nogil:
                engine_solve(problem, counts, self.solution)

    @property
    def costs(self):
        costs = np.empty(self.solution.costs.size())
        copy_into(costs, self.solution.costs.data())
        return costs

    def __len__(self):
        return self.solution.costs.size()

    def __reduce__(self):
        return list, ([self[k] if cost < float("inf") else None for k, cost in enumerate(self.costs)],)

    def __getitem__(self, Py_ssize_t lane):
        cdef cpp_vector[Py_ssize_t] found
        if not (0 <= lane < <Py_ssize_t> self.solution.costs.size() and self.solution.costs[lane] < float("inf")):
            raise IndexError(f"lane {lane} has no segmentation")
        with nogil:
            found = self.solution.starts(lane)
        return as_array(found)
