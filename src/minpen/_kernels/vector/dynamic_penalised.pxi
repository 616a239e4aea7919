# Binds the penalised dynamic program.

cdef extern from "dynamic/pelt.hpp" namespace "minpen::dynamic" nogil:
    cdef cppclass PeltLane "minpen::dynamic::Lane":
        double cost() const
        Py_ssize_t last_start(Py_ssize_t end) const

    cdef cppclass Pelt:
        Pelt(Sweep& sweep, Py_ssize_t n_points, const double* penalties, Py_ssize_t n_lanes) except +
        void restart(Py_ssize_t begin, Py_ssize_t end, Py_ssize_t min_size)
        Py_ssize_t advance() except +
        const PeltLane& lane(Py_ssize_t i)


cdef trace_lane(const PeltLane& lane, Py_ssize_t n_points):
    cdef Py_ssize_t count = 0, position = lane.last_start(n_points), k
    while position > 0:
        count += 1
        position = lane.last_start(position)
    result = np.empty(count, np.intp)
    cdef Py_ssize_t[::1] changepoints = result
    position = n_points
    for k in reversed(range(count)):
        changepoints[k] = position = lane.last_start(position)
    return result


def dynamic_penalised(
    str cost,
    const double[:, ::1] values not None,
    const Py_ssize_t[::1] boundaries not None,
    const double[::1] penalties not None,
    *,
    const double[:, ::1] weights=None,
    const double[::1] parameters=None,
    Py_ssize_t min_size=1,
    progress=None,
):
    cdef Py_ssize_t n_points = values.shape[0], n_lanes = penalties.shape[0], group, i, reached = 0
    cdef unique_ptr[Sweep] sweep
    sweep.reset(new_sweep(cost, values, weights, parameters))
    cdef unique_ptr[Pelt] owner
    owner.reset(new Pelt(sweep.get()[0], n_points, &penalties[0], n_lanes))
    cdef Pelt* pelt = owner.get()
    with nogil:
        for group in range(boundaries.shape[0] - 1):
            pelt.restart(boundaries[group], boundaries[group + 1], min_size)
            while reached < boundaries[group + 1]:
                reached = pelt.advance()
                poll_sweep(sweep.get(), progress, reached, n_points)

    costs, changepoints = np.empty(n_lanes), []
    for i in range(n_lanes):
        costs[i] = pelt.lane(i).cost()
        changepoints.append(trace_lane(pelt.lane(i), n_points))
    return costs, changepoints
