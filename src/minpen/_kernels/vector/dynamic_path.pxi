# The O(Dn²) dynamic program: the best segmentation for every number of segments.
#
# Row r of each table is about segmentations with r changes besides the groups' boundaries:
#
#   best[r, end] = min over start of before[r, start] + cost(start, end)
#   before[r + 1, start] = best[r, start], or before[r, start] = best[r, start] at a boundary
#
# This is a min-plus matrix product, and is tiled like one: kTile ends by kChunk starts.
#
# As in PELT, each row drops its oldest starts once a later one beats them. That takes effect min_size
# points later, when the later start is allowed.

cdef extern from "dynamic/min_plus.hpp" namespace "minpen::dynamic" nogil:
    const Py_ssize_t kChunk

    cdef cppclass TileMinima:
        double* value
        double* chunk
        void reset()
        void relax(const Sweep& sweep, Py_ssize_t slot, Py_ssize_t count, const double* before)
        Py_ssize_t winner(const Sweep& sweep, int point, const double* before)

    bint all_beaten(const Sweep& sweep, Py_ssize_t slot, const double* before, double rival)


@cython.final
@cython.internal
@cython.auto_pickle(False)
@cython.initializedcheck(False)
cdef class PathTables:
    cdef double[:, :, ::1] before  # [chunk, row, slot in the chunk], for the current group only.
    cdef int32_t[:, ::1] last_start  # [end - 1, row]
    cdef double[::1] totals  # The best cost of the finished groups, by row.
    cdef vector[TileMinima] minima  # For the current tile, by row.
    cdef vector[Py_ssize_t] oldest, oldest_soon  # By row: the first slot in use, now and after the wait.
    cdef Py_ssize_t marked_at

    def __init__(self, Py_ssize_t n_points, Py_ssize_t longest_group, Py_ssize_t n_rows):
        cdef Py_ssize_t n_slots = longest_group + kTile
        self.before = np.empty((n_slots // kChunk + 1, n_rows + 1, min(kChunk, n_slots)))
        self.last_start = np.empty((n_points, n_rows), np.int32)
        self.totals = np.full(n_rows, INFINITY)
        self.totals[0] = 0
        self.minima.resize(n_rows)
        self.oldest.resize(n_rows)
        self.oldest_soon.resize(n_rows)

    cdef void open_group(self, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t row
        self.before[0, :, : size + kTile] = INFINITY
        for row in range(self.totals.shape[0]):
            self.before[0, row, 0] = self.totals[row]
            self.oldest[row] = self.oldest_soon[row] = 0
        self.marked_at = 0

    cdef inline double* entry(self, Py_ssize_t row, size_t slot) noexcept nogil:
        return &self.before[slot // kChunk, row, slot % kChunk]

    cdef void prune(self, Sweep* sweep, Py_ssize_t min_size, Py_ssize_t n_rows) noexcept nogil:
        cdef Py_ssize_t row, slot, end = sweep.n_slots()
        if not self.marked_at:
            self.marked_at = end
            for row in range(1, n_rows):
                slot = self.oldest[row]
                while slot < end and all_beaten(sweep[0], slot, self.entry(row, slot), self.entry(row, end)[0]):
                    slot += kTile
                self.oldest_soon[row] = slot
        if end + 1 - self.marked_at >= min_size:
            self.marked_at = 0
            for row in range(1, n_rows):
                self.oldest[row] = self.oldest_soon[row]

    cdef void solve_tile(self, Sweep* sweep, Py_ssize_t begin, int count, Py_ssize_t n_rows) noexcept nogil:
        cdef Py_ssize_t first = sweep.n_slots() - kTile, last_chunk = first // kChunk
        cdef Py_ssize_t chunk, row, end, slot
        cdef TileMinima* minima
        cdef int point
        if (first + count) % kChunk == 0:
            self.before[last_chunk + 1, :, :] = INFINITY
        for row in range(n_rows):
            self.minima[row].reset()
        for chunk in range(last_chunk):
            for row in range(n_rows):
                slot = max(chunk * kChunk, self.oldest[row])
                if slot < (chunk + 1) * kChunk:
                    self.minima[row].relax(sweep[0], slot, (chunk + 1) * kChunk - slot, self.entry(row, slot))

        # The last chunk holds the tile's own starts, so each row must finish before the next.
        for row in range(n_rows):
            minima = &self.minima[row]
            slot = max(last_chunk * kChunk, self.oldest[row])
            minima.relax(sweep[0], slot, sweep.n_slots() - slot, self.entry(row, slot))
            for point in range(count):
                end = first + point + 1
                self.entry(row + 1, end)[0] = minima.value[point]
                if minima.value[point] < INFINITY:
                    slot = minima.winner(sweep[0], point, self.entry(row, <size_t>minima.chunk[point]))
                    self.last_start[begin + end - 1, row] = begin + slot
            sweep.work += sweep.n_slots() - self.oldest[row] + kChunk

    cdef void close_group(self, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(self.totals.shape[0]):
            self.totals[row] = self.entry(row + 1, size)[0]

    cdef trace_back(self, const Py_ssize_t[::1] boundaries, Py_ssize_t row):
        cdef Py_ssize_t group = boundaries.shape[0] - 2, position = boundaries[group + 1], k
        cdef vector[Py_ssize_t] changepoints = vector[Py_ssize_t](group + row)
        for k in reversed(range(group + row)):
            changepoints[k] = position = self.last_start[position - 1, row]
            if position == boundaries[group]:
                group -= 1
            else:
                row -= 1
        return as_array(changepoints)


def dynamic_path(
    cost,
    const double[:, ::1] values not None,
    const Py_ssize_t[::1] boundaries not None,
    Py_ssize_t max_segments,
    *,
    const double[:, ::1] weights=None,
    const double[::1] parameters=None,
    Py_ssize_t min_size=1,
    progress=None,
):
    cdef unique_ptr[Sweep] owner
    owner.reset(new_sweep(cost, values, weights, parameters))
    cdef Sweep* sweep = owner.get()
    cdef Py_ssize_t n_groups = boundaries.shape[0] - 1, group, begin, size, reached, row, n_possible
    cdef Py_ssize_t longest = 0, most_changes = 0, done = 0, total = 0
    for group in range(n_groups):
        size = boundaries[group + 1] - boundaries[group]
        longest = max(longest, size)
        most_changes += max(size // min_size - 1, 0)
        total += size * size

    cdef Py_ssize_t n_rows = max(min(max_segments - n_groups, most_changes) + 1, 0)
    costs = np.full(max_segments, INFINITY)
    changepoints = [np.empty(0, np.intp)] * max_segments
    if n_rows == 0:
        return costs, changepoints

    cdef PathTables tables = PathTables(values.shape[0], longest, n_rows)
    cdef int count
    with nogil:
        for group in range(n_groups):
            begin, size, reached = boundaries[group], boundaries[group + 1] - boundaries[group], 0
            sweep.restart(begin, begin + size, min_size)
            tables.open_group(size)
            while reached < size:
                count = sweep.advance()
                reached += count
                n_possible = min(n_rows, (begin + reached) // min_size + 1)
                tables.solve_tile(sweep, begin, count, n_possible)
                if reached < size and sweep.prunes():
                    tables.prune(sweep, min_size, n_possible)
                poll_sweep(sweep, progress, done + reached * reached, total)
            tables.close_group(size)
            done += size * size

    for row in range(n_rows):
        if tables.totals[row] < INFINITY:
            costs[n_groups + row - 1] = tables.totals[row]
            changepoints[n_groups + row - 1] = tables.trace_back(boundaries, row)
        sweep.work += 16 * (n_groups + row)
        poll_sweep(sweep, progress, total, total)
    return costs, changepoints
