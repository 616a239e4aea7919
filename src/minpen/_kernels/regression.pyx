"""Lines through a contrast curve: its robust slopes and its lower convex hull."""

from libc.math cimport NAN, fabs
from libcpp.algorithm cimport nth_element
from libcpp.vector cimport vector

import numpy as np

from minpen._kernels.interrupt cimport poll


cdef double median(double* v, Py_ssize_t n) noexcept nogil:
    cdef double below = 0
    cdef Py_ssize_t i
    nth_element(v, v + n // 2, v + n)
    for i in range(n // 2):
        below = max(below, v[i])
    return v[n // 2] if n % 2 else (below + v[n // 2]) / 2


cdef double fit(const double* x, const double* y, Py_ssize_t n, double* r, double* v) noexcept nogil:
    cdef double slope = NAN, cutoff = 0, w, u, sw, sx, sy, sxx, sxy, moved, size
    cdef Py_ssize_t i, step
    for step in range(21):
        sw = sx = sy = sxx = sxy = 0
        for i in range(n):
            w = 1
            if step:
                u = min(1.0, fabs(r[i]) / cutoff)
                w = (1 - u * u) * (1 - u * u)
            v[i] = w
            sw += w
            sx += w * (x[i] - x[n - 1])
            sy += w * (y[i] - y[n - 1])
        sx /= sw
        sy /= sw
        for i in range(n):
            u = x[i] - x[n - 1] - sx
            sxx += v[i] * u * u
            sxy += v[i] * u * (y[i] - y[n - 1] - sy)
        if not sxx > 0:
            break
        slope = sxy / sxx
        moved = size = 0
        for i in range(n):
            u = y[i] - y[n - 1] - sy - slope * (x[i] - x[n - 1] - sx)
            if step:
                moved += (u - r[i]) * (u - r[i])
                size += r[i] * r[i]
            r[i] = u
            v[i] = fabs(u)
        if n < 3 or (step and moved <= 1e-8 * size):
            break
        cutoff = 4.685 / 0.6745 * median(v, n)
        if cutoff == 0:
            break
    return slope


def bisquare_slope(const double[::1] x, const double[::1] y):
    cdef Py_ssize_t n = x.shape[0]
    if y.shape[0] != n or n < 2:
        raise ValueError("a slope needs two arrays of one length, at least 2")
    cdef vector[double] work
    work.resize(2 * n)
    return fit(&x[0], &y[0], n, &work[0], &work[n])


def tail_slopes(const double[::1] x, const double[::1] y):
    cdef Py_ssize_t n = x.shape[0], p
    cdef double[::1] work = np.empty(2 * n)
    cdef double[::1] slopes = np.empty(n - 1)
    with nogil:
        for p in range(n - 1):
            slopes[p] = fit(&x[p], &y[p], n - p, &work[0], &work[n])
            if p % 128 == 127:
                poll()
    return np.asarray(slopes)


def lower_hull(const double[::1] x, const double[::1] y):
    """The vertices, left to right, without collinear points. `x` must increase strictly."""
    cdef Py_ssize_t[::1] hull = np.empty(x.shape[0], dtype=np.intp)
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
