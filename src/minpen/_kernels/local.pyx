"""Summaries of each point's neighbourhood. None crosses the edge of a group."""

from libc.math cimport fabs
from libcpp.algorithm cimport copy, nth_element

import numpy as np

cdef enum:
    LONGEST_RUN = 32


cdef inline double median_of_3(double a, double b, double c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef inline double median_of_5(const double* x) noexcept nogil:
    return median_of_3(
        x[4], max(min(x[0], x[1]), min(x[2], x[3])), min(max(x[0], x[1]), max(x[2], x[3]))
    )


def limit_to_neighbours(const double[::1] sizes, double ratio, double floor):
    cdef Py_ssize_t i, n = sizes.shape[0]
    limited = np.array(sizes)
    cdef double[::1] out = limited
    if n >= 5:
        with nogil:
            for i in range(2, n - 2):
                out[i] = min(sizes[i], ratio * max(floor, median_of_5(&sizes[i - 2])))
            for i in range(2):
                out[i] = min(sizes[i], ratio * max(floor, median_of_5(&sizes[0])))
                out[n - 1 - i] = min(sizes[n - 1 - i], ratio * max(floor, median_of_5(&sizes[n - 5])))
    return limited


cdef inline double triangle_mass(double count, double half) noexcept nogil:
    """The sum of the nearest `count` weights on one side, where weights fall from `half` to 1."""
    count = min(count, half)
    return count * (2 * half - count + 1) / 2


def mean_steps(const double[::1] steps, const Py_ssize_t[::1] boundaries, Py_ssize_t half):
    cdef Py_ssize_t group, i, n
    cdef const double* x
    cdef double before, after, total, mass, full = half * (half + 1.0)
    found = np.empty(steps.shape[0] + 1), np.empty(steps.shape[0] + 1, np.float32)
    cdef double[::1] means = found[0]
    cdef float[::1] shares = found[1]
    with nogil:
        for group in range(boundaries.shape[0] - 1):
            x, n = &steps[0] + boundaries[group], boundaries[group + 1] - boundaries[group] - 1
            for i in range(n + 1):
                # Point i lies between steps i - 1 and i. Starting afresh now and then sheds the rounding.
                if i % 512 == 0:
                    before, after, total = window_sums(x, n, i, half)
                else:
                    before += x[i - 1] - (x[i - 1 - half] if i > half else 0)
                    total += after
                    after += (x[i - 1 + half] if i + half <= n else 0) - x[i - 1]
                    total += (x[i - 1 + half] if i + half <= n else 0) - before - (x[i - 1 - half] if i > half else 0)
                if half <= i <= n - half:
                    means[boundaries[group] + i], shares[boundaries[group] + i] = total * (1 / full), 1
                else:
                    mass = triangle_mass(i, half) + triangle_mass(n - i, half)
                    means[boundaries[group] + i] = total / mass if n else 0
                    shares[boundaries[group] + i] = mass / full
    return found


cdef (double, double, double) window_sums(
    const double* x, Py_ssize_t n, Py_ssize_t i, Py_ssize_t half
) noexcept nogil:
    """The sums of the steps before and after point i, and their sum under the triangle."""
    cdef double before = 0, after = 0, total = 0
    cdef Py_ssize_t j
    for j in range(min(half, i)):
        before += x[i - 1 - j]
        total += (half - j) * x[i - 1 - j]
    for j in range(min(half, n - i)):
        after += x[i + j]
        total += (half - j) * x[i + j]
    return before, after, total


def mean_surprise(const double[::1] means, const float[::1] shares, double usual, double floor, double most):
    cdef Py_ssize_t i
    cdef double total = 0
    with nogil:
        for i in range(means.shape[0]):
            total += min(surprise(max(means[i], floor), usual, shares[i]), most)
    return total / means.shape[0]


cdef inline double surprise(double mean, double usual, double share) noexcept nogil:
    """About the squared log of their ratio, but bounded; less where a window is cut short."""
    cdef double gap = 2 * (mean - usual) / (mean + usual)
    return share * gap * gap


def keep_surprises(double[::1] means, const float[::1] shares, double usual, double floor, double threshold):
    cdef Py_ssize_t i
    cdef double mean, doubt
    with nogil:
        for i in range(means.shape[0]):
            mean, means[i] = max(means[i], floor), usual
            if 4 * shares[i] * (mean - usual) ** 2 > threshold * (mean + usual) ** 2:
                doubt = threshold / surprise(mean, usual, shares[i])
                means[i] = mean + (usual - mean) * doubt * doubt * doubt


cdef double median_of(const double* x, Py_ssize_t n) noexcept nogil:
    cdef double[2 * LONGEST_RUN] scratch
    copy(x, x + n, &scratch[0])
    nth_element(&scratch[0], &scratch[n // 2], &scratch[0] + n)
    cdef double upper = scratch[n // 2]
    nth_element(&scratch[0], &scratch[(n - 1) // 2], &scratch[0] + n)
    return (upper + scratch[(n - 1) // 2]) / 2


cdef inline double follow(double level, const double* x, Py_ssize_t run) noexcept nogil:
    """Moves the level as far as all of the next `run` points allow."""
    cdef double low = min(min(x[0], x[1]), x[2]), high = max(max(x[0], x[1]), x[2])
    cdef Py_ssize_t j
    for j in range(3, run):
        low, high = min(low, x[j]), max(high, x[j])
    return min(max(level, low), high)


def distances(const double[::1] values, const Py_ssize_t[::1] boundaries, const double[::1] spreads,
              Py_ssize_t run, double jump):
    cdef Py_ssize_t group, i, n, start, opening
    cdef const double* x
    cdef double left, right, nearer, spread, level, next_nearer = 0
    assert 3 <= run <= LONGEST_RUN
    found, jumps = np.empty(values.shape[0]), np.zeros(values.shape[0] - 1, np.uint8)
    cdef double[::1] out = found
    cdef unsigned char[::1] jumped = jumps
    with nogil:
        for group in range(boundaries.shape[0] - 1):
            start, n = boundaries[group], boundaries[group + 1] - boundaries[group]
            x, opening = &values[start], min(n, 2 * run - 3)
            left = median_of(x, opening)
            for i in range(n):
                out[start + i] = left
                if i + run <= n:
                    left = follow(left, x + i, run)
            right = median_of(x + n - opening, opening)
            for i in reversed(range(n)):
                left, spread = out[start + i], spreads[start + i]
                nearer = left if fabs(x[i] - left) < fabs(x[i] - right) else right
                level = median_of_3(nearer - spread, nearer + spread, (left + right) / 2)
                out[start + i] = (x[i] - level) / spread
                if i + 1 < n:
                    jumped[start + i] = fabs(next_nearer - nearer) > jump * max(spread, spreads[start + i + 1])
                if i + 1 >= run:
                    right = follow(right, x + i + 1 - run, run)
                next_nearer = nearer
    return found, jumps.view(bool)


def step_moments(const double[::1] values, const double[::1] weights, skipped_steps, double limit):
    cdef const unsigned char[::1] skipped = skipped_steps.view(np.uint8)
    cdef Py_ssize_t i
    cdef double square, count = 0, second = 0, lagged = 0, one_ago = 0, two_ago = 0, three_ago = 0
    cdef bint weighted = weights is not None
    with nogil:
        for i in range(skipped.shape[0]):
            if not skipped[i]:
                square = (values[i + 1] - values[i]) ** 2
                square *= weights[i] * weights[i + 1] / (weights[i] + weights[i + 1]) if weighted else 0.5
                square = min(square, limit)
                count += 1
                second += square
                lagged += square * three_ago
                one_ago, two_ago, three_ago = square, one_ago, two_ago
    return count, second, lagged
