"""Sums of squares of y over many partitions of the points.

Partitions are laid end to end: `starts` holds the first point of each bin, and `sizes` each
partition's number of bins. Row i of a table of moments holds the count, sum and sum of squares of
the points before i. Every bin has a point of each table.
"""

import numpy as np

from minpen._kernels.interrupt cimport poll

cdef enum:
    LONG_PARTITION = 1 << 14


cdef struct Bin:
    double count, mean, squares


cdef inline Bin between(const double* moments, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Bin found
    cdef double total = moments[3 * end + 1] - moments[3 * start + 1]
    found.count = moments[3 * end] - moments[3 * start]
    found.mean = total / found.count
    found.squares = moments[3 * end + 2] - moments[3 * start + 2] - total * found.mean
    return found


def bin_squares(
    const Py_ssize_t[::1] starts,
    const Py_ssize_t[::1] sizes,
    const double[:, ::1] moments,
    const double[::1] weights=None,
    const double[:, ::1] training=None,
):
    """Each partition's residual sum of squares, with a bin of N points weighted by weights[N].

    With `training`, instead n times its optimism: how much more the means of the training points err
    on all points than on those.
    """
    sums = np.zeros(sizes.shape[0])
    cdef double[::1] out = sums
    cdef Py_ssize_t n = moments.shape[0] - 1, first = 0, i, k, end
    cdef bint weighted = weights is not None, trained = training is not None
    cdef double total, scale = n / training[n, 0] if trained else 0
    cdef Bin whole, part
    with nogil:
        for i in range(sizes.shape[0]):
            total = 0
            for k in range(first, first + sizes[i]):
                end = starts[k + 1] if k + 1 < first + sizes[i] else n
                whole = between(&moments[0, 0], starts[k], end)
                total += whole.squares * weights[end - starts[k]] if weighted else whole.squares
                if trained:
                    part = between(&training[0, 0], starts[k], end)
                    total += whole.count * (part.mean - whole.mean) ** 2 - scale * part.squares
            out[i] = total
            first += sizes[i]
            if sizes[i] > LONG_PARTITION:
                poll()
    return sums
