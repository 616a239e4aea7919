"""Binds csrc/evidence: the noise around a segmentation, and how far its changes stand out."""

from cython.operator cimport dereference
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from minpen._kernels.interrupt cimport poll, prepare_to_throw

import numpy as np

ctypedef vector[Py_ssize_t] Edges


cdef extern from "evidence/chain.hpp" namespace "minpen::evidence" nogil:
    const int kScales

    cdef cppclass Sums "minpen::evidence::Profile":
        Sums(const double* values, const double* weights, Py_ssize_t n) except +

    cdef struct Noise:
        const double* variances
        double tail
        bint correlated

    cdef struct Errors:
        double plain, fourth, trend, smoothed, two_term

    cdef cppclass Chain:
        Chain(Sums&, Noise&, Edges& edges, Edges& boundaries) except +
        Edges edges() except +
        bint thin(const double* prices, int (*poll)() except -1 nogil) except +*
        void relocate(Py_ssize_t min_size, bint robust) except +
        void assess(Py_ssize_t min_size, bint robust, double* scores, Py_ssize_t* intervals) except +

    void variance_by_scale(Sums&, Edges&, double* variances, double* pairs)
    Errors prediction_errors(Sums&, Edges&, bint predict)


N_SCALES = kScales


cdef class Profile:
    cdef unique_ptr[Sums] sums
    cdef Edges boundaries
    cdef object arrays  # keeps alive what `sums` points into

    def __init__(self, const double[::1] values, const double[::1] weights, boundaries):
        cdef const double* first_weight = NULL
        if weights is not None:
            first_weight = &weights[0]
        self.arrays = values, weights
        self.boundaries = boundaries.tolist()
        prepare_to_throw()
        with nogil:
            self.sums.reset(new Sums(&values[0], first_weight, values.shape[0]))

    cdef Edges edges(self, const Py_ssize_t[::1] starts) except *:
        cdef Edges edges
        edges.assign(&starts[0], &starts[0] + starts.shape[0])
        edges.push_back(self.boundaries.back())
        return edges

    cdef Chain* chain(self, starts, noise) except NULL:
        cdef const double[::1] variances = noise.variances
        cdef Edges edges = self.edges(starts)
        cdef Noise model = Noise(&variances[0], noise.tail, noise.correlated)
        return new Chain(dereference(self.sums), model, edges, self.boundaries)

    def variance_by_scale(self, starts):
        cdef Edges edges = self.edges(starts)
        found = np.empty((2, kScales))
        cdef double[:, ::1] out = found
        with nogil:
            variance_by_scale(dereference(self.sums), edges, &out[0, 0], &out[1, 0])
        return found

    def errors(self, starts, bint predict):
        cdef Edges edges = self.edges(starts)
        cdef Errors found
        with nogil:
            found = prediction_errors(dereference(self.sums), edges, predict)
        return found

    def thin(self, starts, noise, const double[::1] prices):
        cdef unique_ptr[Chain] chain
        chain.reset(self.chain(starts, noise))
        with nogil:
            chain.get().thin(&prices[0], poll)
        return starts_of(chain.get())

    def relocate(self, starts, noise, Py_ssize_t min_size, bint robust):
        cdef unique_ptr[Chain] chain
        chain.reset(self.chain(starts, noise))
        with nogil:
            chain.get().relocate(min_size, robust)
        return starts_of(chain.get())

    def assess(self, starts, noise, Py_ssize_t min_size, bint robust):
        cdef Py_ssize_t n_changes = len(starts) + 1 - self.boundaries.size()
        scores, intervals = np.empty(n_changes), np.empty((n_changes, 2), np.intp)
        cdef double[::1] scores_out = scores
        cdef Py_ssize_t[:, ::1] intervals_out = intervals
        cdef unique_ptr[Chain] chain
        chain.reset(self.chain(starts, noise))
        with nogil:
            chain.get().assess(min_size, robust, &scores_out[0], &intervals_out[0, 0])
        return scores, intervals


cdef starts_of(Chain* chain):
    cdef Edges edges = chain.edges()
    return np.array(<Py_ssize_t[:edges.size() - 1]> edges.data(), np.intp)
