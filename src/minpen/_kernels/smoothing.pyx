"""Local summaries that isolated points cannot move."""

from libc.math cimport fabs, sqrt
from libcpp.algorithm cimport copy, nth_element

from minpen._kernels.interrupt cimport poll

import numpy as np


def calm_means(const double[:, ::1] blocks):
    cdef Py_ssize_t row, i, width = blocks.shape[1]
    cdef double largest, second, total, x
    means = np.empty(blocks.shape[0])
    cdef double[::1] out = means
    with nogil:
        for row in range(blocks.shape[0]):
            largest = second = total = 0
            for i in range(width):
                x = blocks[row, i]
                total += min(x, second)
                second = max(second, min(x, largest))
                largest = max(largest, x)
            out[row] = total / (width - 2)
    return means


cdef inline double median_of_3(double a, double b, double c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef inline double median_of_5(const double* x) noexcept nogil:
    return median_of_3(
        x[4], max(min(x[0], x[1]), min(x[2], x[3])), min(max(x[0], x[1]), max(x[2], x[3]))
    )


def running_median(const double[::1] values, const Py_ssize_t[::1] boundaries, int width):
    cdef Py_ssize_t group, i, n, half
    cdef const double* x
    cdef double* median
    cdef double[::1] scratch = np.empty(width)
    medians = np.empty(values.shape[0])
    cdef double[::1] out = medians
    with nogil:
        for group in range(boundaries.shape[0] - 1):
            x, median = &values[boundaries[group]], &out[boundaries[group]]
            n = boundaries[group + 1] - boundaries[group]
            half = (min(width, n) - 1) // 2
            if half == 2:
                for i in range(2, n - 2):
                    median[i] = median_of_5(x + i - 2)
            else:
                for i in range(half, n - half):
                    copy(x + i - half, x + i + half + 1, &scratch[0])
                    nth_element(&scratch[0], &scratch[half], &scratch[0] + 2 * half + 1)
                    median[i] = scratch[half]
                    if (boundaries[group] + i + 1) % (1 << 18) == 0:
                        poll()
            for i in range(half):
                median[i], median[n - 1 - i] = median[half], median[n - 1 - half]
    return medians


def pull_in(const double[::1] values, const double[::1] medians, const double[::1] weights,
            const double[:] spreads, double reach):
    cdef Py_ssize_t i, n = values.shape[0]
    cdef double limit, centre, left, right
    cdef bint weighted = weights is not None
    pulled = np.empty(n)
    cdef double[::1] out = pulled
    with nogil:
        for i in range(n):
            limit = reach * spreads[i] / sqrt(weights[i]) if weighted else reach * spreads[i]
            centre = medians[i]
            left, right = medians[max(i - 1, 0)] - centre, medians[min(i + 1, n - 1)] - centre
            if min(fabs(left), fabs(right)) > limit and left * right < 0:
                centre += left if fabs(left) < fabs(right) else right
            out[i] = median_of_3(centre - limit, centre + limit, values[i])
    return pulled
