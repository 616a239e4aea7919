"""Binds csrc/wander: selecting and placing changes in noise that wanders."""

from libc.string cimport memcpy
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from minpen._kernels.interrupt cimport poll, prepare_to_throw

import numpy as np


cdef extern from "wander/select.hpp" namespace "minpen::wander" nogil:
    cdef struct Model:
        double scatter, wave, drift, memory

    cdef struct Models:
        const Model* first
        Py_ssize_t stride, count, length

    cdef struct Signal:
        const double* values
        const double* weights
        const double* spreads
        const double* odds

    cdef struct Curve:
        const double* values
        Py_ssize_t size
        double first, spacing

    cdef struct Prices:
        double per_place, spacing, tail
        Py_ssize_t shortest
        Curve by_log_jump, by_level
        double largest_discount

    cdef struct Rescaling:
        double prior_points, least

    cdef struct Outcome:
        double criterion, scale

    cdef cppclass Selector[Noise]:
        Selector(Signal&, Prices&, const Rescaling*, int (*poll)() except -1 nogil)
        Outcome select(const Py_ssize_t* edges, Py_ssize_t n_edges, Noise&, double base_price) except +*
        const vector[Py_ssize_t]& edges()

cdef extern from "wander/signs.hpp" namespace "minpen::wander" nogil:
    cdef cppclass Signs:
        double line
        void add(Signs&)
        double score(int)
        double largest_window_score()

    cdef cppclass SignReader:
        SignReader(Signal&, double least_variance)
        Signs read(const Py_ssize_t* edges, Py_ssize_t n_edges) except +

cdef extern from "wander/position.hpp" namespace "minpen::wander" nogil:
    cdef struct Placement:
        Py_ssize_t at, low, high
        double jump, standard_error, score

    cdef cppclass Placer:
        Placer(Signal&, Py_ssize_t shortest, bint may_move, double redundancy)
        Placement place(Models&, Py_ssize_t start, Py_ssize_t at, Py_ssize_t end) except +

cdef enum:
    POINTS_PER_POLL = 1 << 20


cdef const double* first_or_null(const double[::1] array) noexcept:
    if array is None:
        return NULL
    return &array[0]


cdef Curve curve_of(curve) except *:
    if curve is None:
        return Curve(NULL, 0, 0, 1)
    return Curve(first_or_null(curve.values), len(curve.values), curve.first, curve.spacing)


cdef inline int poll_after(Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    return poll() if start // POINTS_PER_POLL != end // POINTS_PER_POLL else 0


cdef class Wanderer:
    cdef Signal signal
    cdef Py_ssize_t n_channels, length
    cdef object arrays  # keeps alive what `signal` points into

    def __init__(self, values, weights, spreads, odds=None, n_channels=1):
        self.n_channels, self.length = n_channels, len(values) // n_channels
        self.arrays = values, weights, spreads, odds
        self.signal = Signal(first_or_null(values), first_or_null(weights), first_or_null(spreads),
                             first_or_null(odds))

    cdef Models models_of(self, const double[:, ::1] models, Py_ssize_t group) noexcept nogil:
        cdef Py_ssize_t n_groups = models.shape[0] // self.n_channels
        return Models(<const Model*> &models[group if n_groups > 1 else 0, 0], n_groups, self.n_channels, self.length)

    def select(self, const Py_ssize_t[::1] edges, const Py_ssize_t[::1] firsts, const Py_ssize_t[::1] lasts,
               const double[:, ::1] models, const double[::1] base_prices, prices, rescaling):
        cdef Prices tariff = Prices(prices.per_place, prices.spacing, prices.tail, prices.shortest,
                                    curve_of(prices.by_log_jump), curve_of(prices.by_level), prices.largest_discount)
        cdef Rescaling limits
        cdef const Rescaling* given_limits = NULL
        if rescaling is not None:
            limits.prior_points, limits.least = rescaling
            given_limits = &limits
        cdef unique_ptr[Selector[Model]] alone
        cdef unique_ptr[Selector[Models]] jointly
        cdef const vector[Py_ssize_t]* kept
        cdef Outcome outcome
        cdef Models noise
        cdef Py_ssize_t group, count = 0, size
        outcomes, starts = np.empty((2, firsts.shape[0])), np.empty(edges.shape[0], np.intp)
        cdef double[:, ::1] outcomes_out = outcomes
        cdef Py_ssize_t[::1] starts_out = starts
        prepare_to_throw()
        if self.n_channels == 1:
            alone.reset(new Selector[Model](self.signal, tariff, given_limits, poll))
        else:
            jointly.reset(new Selector[Models](self.signal, tariff, NULL, poll))
        with nogil:
            for group in range(firsts.shape[0]):
                noise, size = self.models_of(models, group), lasts[group] - firsts[group] + 1
                if self.n_channels == 1:
                    outcome = alone.get().select(&edges[firsts[group]], size, noise.first[0], base_prices[group])
                    kept = &alone.get().edges()
                else:
                    outcome = jointly.get().select(&edges[firsts[group]], size, noise, base_prices[group])
                    kept = &jointly.get().edges()
                outcomes_out[0, group], outcomes_out[1, group] = outcome.criterion, outcome.scale
                size = kept.size() - 1
                memcpy(&starts_out[count], kept.data(), size * sizeof(Py_ssize_t))
                count += size
                poll_after(self.n_channels * edges[firsts[group]], self.n_channels * edges[lasts[group]])
        starts_out[count] = edges[lasts[lasts.shape[0] - 1]]
        return starts[: count + 1], outcomes[0], outcomes[1]

    def signs(self, const Py_ssize_t[::1] edges, const Py_ssize_t[::1] bounds, double least_variance,
              double own_discount):
        cdef Py_ssize_t n_groups = bounds.shape[0] - 1, group
        cdef unique_ptr[SignReader] reader
        cdef Signs pooled, own
        scores = np.empty((3, n_groups))
        cdef double[:, ::1] out = scores
        prepare_to_throw()
        reader.reset(new SignReader(self.signal, least_variance))
        with nogil:
            for group in range(n_groups):
                own = reader.get().read(&edges[bounds[group]], bounds[group + 1] - bounds[group] + 1)
                out[0, group], out[1, group], out[2, group] = own.largest_window_score(), own.score(0), own.line
                pooled.add(own)
            for group in range(n_groups):
                out[0, group] = max(out[0, group] - own_discount, pooled.largest_window_score())
                out[1, group] = max(out[1, group] - own_discount, pooled.score(0))
        return scores

    def place(self, const Py_ssize_t[::1] edges, const Py_ssize_t[::1] bounds, const double[:, ::1] models,
              Py_ssize_t shortest, bint may_move, double redundancy=1):
        cdef Py_ssize_t n_changes = edges.shape[0] - bounds.shape[0], group, k, count = 0
        cdef unique_ptr[Placer] placer
        cdef Placement found
        cdef Models noise
        moved, intervals, jumps = np.array(edges), np.empty((n_changes, 2), np.intp), np.empty((3, n_changes))
        cdef Py_ssize_t[::1] at = moved
        cdef Py_ssize_t[:, ::1] intervals_out = intervals
        cdef double[:, ::1] jumps_out = jumps
        prepare_to_throw()
        placer.reset(new Placer(self.signal, shortest, may_move, redundancy))
        with nogil:
            for group in range(bounds.shape[0] - 1):
                noise = self.models_of(models, group)
                for k in range(bounds[group] + 1, bounds[group + 1]):
                    found = placer.get().place(noise, at[k - 1], at[k], at[k + 1])
                    at[k], intervals_out[count, 0], intervals_out[count, 1] = found.at, found.low, found.high
                    jumps_out[0, count], jumps_out[1, count] = found.jump, found.standard_error
                    jumps_out[2, count] = found.score
                    count += 1
                    poll_after(self.n_channels * edges[k - 1], self.n_channels * edges[k])
        return moved, intervals, jumps
