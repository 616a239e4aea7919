"""One-pass jobs on a signal and its segments."""

from libc.math cimport NAN, fabs, frexp, isinf, isnan, ldexp, sqrt
from libcpp.algorithm cimport nth_element
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    CHUNK = 8  # independent sums, which the compiler can keep in vectors
    SAMPLE = 31


def all_finite(const double[::1] values):
    cdef double[CHUNK] zeros = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t n = values.shape[0], chunk, i
    with nogil:
        for chunk in range(n // CHUNK):
            for i in range(CHUNK):
                zeros[i] += values[chunk * CHUNK + i] * 0
        for i in range(n - n % CHUNK, n):
            zeros[0] += values[i] * 0
        for i in range(1, CHUNK):
            zeros[0] += zeros[i]
    return zeros[0] == 0


cpdef double power_of_two(const double[::1] values) noexcept:
    cdef double[CHUNK] largest = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t n = values.shape[0], chunk, i
    cdef int exponent
    with nogil:
        for chunk in range(n // CHUNK):
            for i in range(CHUNK):
                largest[i] = max(fabs(values[chunk * CHUNK + i]), largest[i])
        for i in range(n - n % CHUNK, n):
            largest[0] = max(fabs(values[i]), largest[0])
        for i in range(1, CHUNK):
            largest[0] = max(largest[i], largest[0])
    frexp(largest[0], &exponent)
    return ldexp(1, max(-1000, exponent - 1))


def centre(const double[::1] values):
    cdef Py_ssize_t n = values.shape[0], count = min(n, SAMPLE), i
    cdef double scale = power_of_two(values), inverse = 1 / scale, middle
    cdef double[SAMPLE] some
    centred = np.empty(n)
    cdef double[::1] out = centred
    with nogil:
        for i in range(count):
            some[i] = values[(2 * i + 1) * n // (2 * count)]
        nth_element(&some[0], &some[count // 2], &some[0] + count)
        middle = some[count // 2]
        for i in range(count):  # If most values are a fill value, to subtract it would wipe out the rest.
            if some[i] != 0 and fabs(some[i]) < 1e-12 * fabs(middle):
                middle = some[i]
        middle *= inverse
        for i in range(n):
            out[i] = values[i] * inverse - middle
    return centred, scale


cdef (double, double) join_points(
    const double[:, ::1] rows, const double* weights, Py_ssize_t channel, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    """A mean and a sum of squares, one point at a time: slower than sums, but nothing cancels."""
    cdef double total = 0, mean = 0, squares = 0, weight, value, before
    cdef Py_ssize_t i
    for i in range(first, end):
        weight, value = weights[i] if weights else 1, rows[i, channel] / 2  # Halves cannot overflow.
        if weight and not isnan(value):
            before, total = total, total + weight
            if before:
                squares += before * (weight / total) * (value - mean) * (value - mean)
            if weight > before:
                mean = value + before / total * (mean - value)
            else:
                mean += weight / total * (value - mean)
    return 2 * mean, 4 * squares


def step_sizes(const double[::1] values, const double[::1] weights):
    cdef Py_ssize_t i
    cdef bint weighted = weights is not None
    steps = np.empty(values.shape[0] - 1)
    cdef double[::1] out = steps
    with nogil:
        for i in range(out.shape[0]):
            out[i] = fabs(values[i + 1] - values[i])
            if weighted:
                out[i] /= sqrt(0.5 / weights[i + 1] + 0.5 / weights[i])
    return steps


def least_steps(const double[:, ::1] values, const double[:, ::1] weights):
    cdef Py_ssize_t n_channels = values.shape[1], i, channel
    cdef bint weighted = weights is not None, by_channel = weighted and weights.shape[1] > 1
    cdef vector[double] previous = vector[double](n_channels, NAN)
    cdef double step
    least = np.zeros(n_channels)
    cdef double[::1] out = least
    with nogil:
        for i in range(values.shape[0]):
            for channel in range(n_channels):
                if weighted and weights[i, channel * by_channel] == 0:
                    continue
                step, previous[channel] = fabs(values[i, channel] - previous[channel]), values[i, channel]
                if step > 0 and (step < out[channel] or out[channel] == 0):
                    out[channel] = step
    return least


def squared_distances(const double[:, :] rows):
    cdef Py_ssize_t n = rows.shape[0], i, j, channel
    cdef vector[double] copy = vector[double](n)
    cdef double* column = copy.data()  # The compiler makes vectors of plain pointers only.
    cdef double* row
    cdef double own
    distances = np.zeros((n, n))
    cdef double[:, ::1] out = distances
    with nogil:
        for channel in range(rows.shape[1]):
            for i in range(n):
                column[i] = rows[i, channel]
            for i in range(n):
                own, row = column[i], &out[i, 0]
                for j in range(n):
                    row[j] += (own - column[j]) * (own - column[j])
    return distances


def summarise(values, const double[::1] weights, const Py_ssize_t[::1] starts):
    cdef const double[:, ::1] rows = values.reshape(len(values), -1)
    cdef Py_ssize_t n_segments = starts.shape[0], k, channel, i, first, end
    cdef double anchor, total, shift, gap, square, residual, weight = 1, squares = 0
    cdef bint weighted = weights is not None
    means = np.empty((n_segments, rows.shape[1]))
    cdef double[:, ::1] out = means
    with nogil:
        for k in range(n_segments):
            end = starts[k + 1] if k + 1 < n_segments else rows.shape[0]
            for channel in range(rows.shape[1]):
                first = starts[k]
                while first + 1 < end and (isnan(rows[first, channel]) or weighted and weights[first] == 0):
                    first += 1
                anchor = rows[first, channel]
                total = shift = square = 0
                for i in range(first, end):
                    if weighted:
                        weight = weights[i]
                    gap = rows[i, channel] - anchor
                    if not isnan(gap):
                        total += weight
                        shift += weight * gap
                        square += weight * gap * gap
                out[k, channel] = anchor + shift / total
                residual = square - shift * (shift / total) if total else 0
                if not residual >= 1e-6 * square or isinf(square):
                    out[k, channel], residual = join_points(
                        rows, &weights[0] if weighted else NULL, channel, first, end
                    )
                squares += residual
    return means.reshape(n_segments) if values.ndim == 1 else means, squares
