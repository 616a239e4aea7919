"""The best subset of each size, by branch and bound over a tree that drops one column at a time."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport uint64_t

import numpy as np

from minpen._kernels.interrupt cimport poll


@cython.final
cdef class Search:
    # A node has some columns fixed in the model and m free ones. triangles[depth] is the R factor of
    # the free columns and the response, once the fixed columns are projected out.
    cdef double[:, :, ::1] triangles
    cdef uint64_t[:, ::1] bits
    cdef double[::1] rss
    cdef uint64_t[::1] subsets
    cdef uint64_t visited

    cdef int visit(self, int depth, int m, int n_fixed, uint64_t fixed) except -1 nogil:
        cdef int j, size
        cdef double full = self.triangles[depth, m, m] ** 2, rss = full
        cdef uint64_t subset = fixed
        self.visited += 1
        if self.visited % 65536 == 0:
            poll()
        for j in range(m):
            subset |= self.bits[depth, j]
        for j in range(m, 0, -1):
            size = n_fixed + j  # `subset` is the fixed columns and the first j free ones.
            if size < self.rss.shape[0] and rss < self.rss[size]:
                self.rss[size] = rss
                self.subsets[size] = subset
            subset ^= self.bits[depth, j - 1]
            rss += self.triangles[depth, j - 1, m] ** 2
            # The child's subsets have at least `size` columns, and none fits better than all of ours.
            if j < m and size < self.rss.shape[0] and full < self.rss[size]:
                self.drop(depth, m, j - 1)
                self.visit(depth + 1, m - j, size - 1, subset)
        return 0

    cdef void drop(self, int depth, int m, int column) noexcept nogil:
        """Fixes the columns before `column`, drops it, and restores the triangle by Givens rotations."""
        cdef int i, j, free = m - column - 1
        cdef double c, s, length, upper
        cdef double* row = &self.triangles[depth + 1, 0, 0]
        cdef double* carried
        cdef const double* below
        for j in range(free):
            self.bits[depth + 1, j] = self.bits[depth, column + 1 + j]
        for j in range(free + 1):
            row[j] = self.triangles[depth, column, column + 1 + j]
        for i in range(free + 1):
            row, carried = &self.triangles[depth + 1, i, 0], &self.triangles[depth + 1, i + 1, 0]
            below = &self.triangles[depth, column + 1 + i, column + 1]
            length = sqrt(row[i] * row[i] + below[i] * below[i])
            c, s = (row[i] / length, below[i] / length) if length > 0 else (1.0, 0.0)
            row[i] = length
            for j in range(i + 1, free + 1):
                upper = row[j]
                row[j] = c * upper + s * below[j]
                carried[j] = c * below[j] - s * upper


def best_subsets(triangle, int max_size):
    """For each size from 0, the least residual sum of squares and a bit mask of its columns.

    `triangle` is the square R factor of [X, y], with X of full rank. Important columns first is fastest.
    """
    cdef int p = len(triangle) - 1
    if triangle.shape != (p + 1, p + 1) or not 0 <= max_size <= p < 64:
        raise ValueError("needs a square factor of under 64 columns, and at least max_size of them")
    triangles = np.zeros((p + 1, p + 1, p + 1))
    triangles[0] = triangle
    cdef Search search = Search()
    search.triangles = triangles
    search.bits = np.tile(np.uint64(1) << np.arange(p + 1, dtype=np.uint64), (p + 1, 1))
    search.rss = np.append(triangle[:, p] @ triangle[:, p], np.full(max_size, np.inf))
    search.subsets = np.zeros(max_size + 1, dtype=np.uint64)
    with nogil:
        search.visit(0, p, 0, 0)
    return np.asarray(search.rss), np.asarray(search.subsets)
