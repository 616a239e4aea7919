"""Counts on many regular grids. As in numpy, edge k is `k * width + start`, and opens bin k."""

from libcpp.algorithm cimport lower_bound

import numpy as np

from minpen._kernels.interrupt cimport poll

cdef enum:
    WINDOW = 4
    LONG_GAP = 8  # In bins.
    WORK_BETWEEN_POLLS = 1 << 21


cdef inline Py_ssize_t clamp(double position, Py_ssize_t last) noexcept nogil:
    position = position if position > 0 else 0
    return <Py_ssize_t>(position if position < last else last)


cdef inline int spend(Py_ssize_t* work, Py_ssize_t amount) except -1 nogil:
    work[0] += amount
    if work[0] > WORK_BETWEEN_POLLS:
        work[0] = 0
        poll()
    return 0


cdef struct Buckets:
    const double* values
    Py_ssize_t* firsts  # The rank at which each bucket starts.
    Py_ssize_t n
    double low, scale


cdef inline Py_ssize_t bucket(const Buckets* at, double value) noexcept nogil:
    return clamp((value - at.low) * at.scale, at.n)


cdef inline Py_ssize_t rank(const Buckets* at, double edge) noexcept nogil:
    """The number of values below the edge."""
    cdef Py_ssize_t b = bucket(at, edge), first = at.firsts[b]
    cdef double* x = <double*>at.values
    if first + WINDOW > at.n or x[first + WINDOW - 1] < edge:
        return lower_bound(x + first, x + at.firsts[b + 1], edge) - x
    return first + (x[first] < edge) + (x[first + 1] < edge) + (x[first + 2] < edge)


cdef class Ranks:
    """Sorted values, with a table of equal buckets that finds a rank in about one step."""

    cdef Buckets at
    cdef object owners

    def __init__(self, const double[::1] values):
        cdef Py_ssize_t i, n = values.shape[0]
        cdef Py_ssize_t[::1] firsts = np.zeros(n + 2, np.intp)
        cdef double span = max(values[n - 1] - values[0], 1e-290)
        self.at, self.owners = Buckets(&values[0], &firsts[0], n, values[0], n / span), (values, firsts)
        with nogil:
            for i in range(n):
                firsts[bucket(&self.at, values[i]) + 1] = i + 1
            for i in range(n + 1):
                firsts[i + 1] = max(firsts[i], firsts[i + 1])

    def sum_over_bins(
        self,
        const double[::1] table,
        const double[::1] starts,
        const double[::1] widths,
        const Py_ssize_t[::1] n_bins,
    ):
        """For each grid, the sum of table[count] over its bins. table[0] must be 0."""
        sums = np.empty(n_bins.shape[0])
        cdef double[::1] out = sums
        cdef Py_ssize_t grid, k, last, left, right, work = 0
        cdef double total, start, width, edge
        cdef Buckets at = self.at
        with nogil:
            for grid in range(n_bins.shape[0]):
                start, width, last = starts[grid], widths[grid], n_bins[grid] - 1
                total, left, k = 0, 0, 1
                while k <= last and left < at.n:
                    edge = k * width + start
                    if at.values[left] > edge + LONG_GAP * width:  # Heavy tails leave most bins empty.
                        k = max(k + 1, clamp((at.values[left] - start) / width - 2, last))
                        continue
                    right = rank(&at, edge)
                    total += table[right - left]
                    left, k = right, k + 1
                out[grid] = total + table[at.n - left]
                spend(&work, n_bins[grid])
        return sums

    def cut(
        self,
        const double[::1] starts,
        const double[::1] widths,
        const Py_ssize_t[::1] n_bins,
        Py_ssize_t min_size,
    ):
        """The ranks at which bins start, grid after grid, and the number of bins that each grid keeps.

        From left to right, an edge is left out if fewer than min_size values would lie on one side.
        """
        ranks, kept = np.empty(np.sum(n_bins), np.intp), np.ones(n_bins.shape[0], np.intp)
        cdef Py_ssize_t[::1] out = ranks, counts = kept
        cdef Py_ssize_t grid, k, right, size = 0, work = 0
        cdef Buckets at = self.at
        with nogil:
            for grid in range(n_bins.shape[0]):
                out[size] = 0
                size += 1
                for k in range(1, n_bins[grid]):
                    right = rank(&at, k * widths[grid] + starts[grid])
                    if right - out[size - 1] >= min_size and at.n - right >= min_size:
                        out[size] = right
                        size += 1
                        counts[grid] += 1
                spend(&work, n_bins[grid])
        return ranks[:size], kept


def sum_over_cells(
    const double[:, ::1] columns,
    const double[::1] table,
    const double[:, ::1] starts,
    const double[:, ::1] widths,
    const Py_ssize_t[:, ::1] n_bins,
):
    """`Ranks.sum_over_bins` in several dimensions. A row of `columns` is one coordinate of all points."""
    cdef Py_ssize_t n = columns.shape[1]
    sums = np.zeros(n_bins.shape[0])
    cdef double[::1] out = sums
    cdef Py_ssize_t[::1] cells = np.zeros(n, np.intp)
    cdef Py_ssize_t[::1] counts = np.zeros(np.prod(n_bins, axis=1).max(), np.intp)
    cdef Py_ssize_t grid, axis, i, k, size, n_cells, work = 0
    cdef double start, width, scale, value
    with nogil:
        for grid in range(n_bins.shape[0]):
            n_cells = 1
            for axis in range(columns.shape[0]):
                start, width, size = starts[grid, axis], widths[grid, axis], n_bins[grid, axis]
                if size == 1:
                    continue
                n_cells *= size
                scale = 1 / width
                for i in range(n):
                    value = columns[axis, i]
                    k = clamp((value - start) * scale, size - 1)
                    if value < k * width + start:  # The product can be off by one.
                        k -= k > 0
                    elif value >= (k + 1) * width + start:
                        k += k < size - 1
                    cells[i] = cells[i] * size + k
                spend(&work, n)
            for i in range(n):
                counts[cells[i]] += 1
                cells[i] = 0
            for k in range(n_cells):
                out[grid] += table[counts[k]]
                counts[k] = 0
    return sums
