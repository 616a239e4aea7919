"""One-pass jobs on a signal and its segments."""

import numpy as np


def summarise(const double[::1] values, const double[::1] weights, const Py_ssize_t[::1] starts):
    cdef Py_ssize_t n_segments = starts.shape[0], k, i, end
    cdef double anchor, total, shift, gap, square, weight = 1
    cdef bint weighted = weights is not None
    summary = np.empty((3, n_segments))
    cdef double[:, ::1] out = summary
    with nogil:
        for k in range(n_segments):
            end = starts[k + 1] if k + 1 < n_segments else values.shape[0]
            anchor = values[starts[k]]
            total = shift = square = 0
            for i in range(starts[k], end):
                if weighted:
                    weight = weights[i]
                gap = values[i] - anchor
                total += weight
                shift += weight * gap
            shift /= total
            for i in range(starts[k], end):
                if weighted:
                    weight = weights[i]
                gap = values[i] - anchor - shift
                square += weight * gap * gap
            out[0, k], out[1, k], out[2, k] = total, anchor + shift, square
    return summary
