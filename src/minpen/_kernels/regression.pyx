"""Lines through a contrast curve: its robust slopes and its lower convex hull."""

import numpy as np

from minpen._kernels.interrupt cimport poll


cdef extern from "bisquare.hpp" namespace "minpen" nogil:
    cdef cppclass Bisquare:
        void reserve(Py_ssize_t capacity) except +
        double slope(const double* x, const double* y, Py_ssize_t n)


cdef Py_ssize_t common_length(const double[::1] x, const double[::1] y, Py_ssize_t least) except -1:
    if x.shape[0] != y.shape[0] or x.shape[0] < least:
        raise ValueError(f"needs two arrays of one length, at least {least}")
    return x.shape[0]


def bisquare_slope(const double[::1] x, const double[::1] y):
    cdef Py_ssize_t n = common_length(x, y, 2)
    cdef Bisquare regression
    cdef double slope
    regression.reserve(n)
    with nogil:
        slope = regression.slope(&x[0], &y[0], n)
    return slope


def tail_slopes(const double[::1] x, const double[::1] y):
    """The bisquare slope over the points from each one on, except the last."""
    cdef Py_ssize_t n = common_length(x, y, 2), start
    cdef double[::1] slopes = np.empty(n - 1)
    cdef Bisquare regression
    regression.reserve(n)
    with nogil:
        for start in range(n - 1):
            slopes[start] = regression.slope(&x[start], &y[start], n - start)
            if start % 256 == 255:
                poll()
    return np.asarray(slopes)


def lower_hull(const double[::1] x, const double[::1] y):
    """The vertices, left to right, without collinear points. `x` must increase strictly."""
    cdef Py_ssize_t[::1] hull = np.empty(common_length(x, y, 1), dtype=np.intp)
    cdef Py_ssize_t i, a, b, size = 0
    with nogil:
        for i in range(x.shape[0]):
            while size >= 2:
                a, b = hull[size - 2], hull[size - 1]
                if (y[b] - y[a]) / (x[b] - x[a]) < (y[i] - y[b]) / (x[i] - x[b]):
                    break
                size -= 1
            hull[size] = i
            size += 1
    return np.asarray(hull[:size])
