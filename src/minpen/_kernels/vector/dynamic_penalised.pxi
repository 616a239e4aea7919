# Binds the penalised dynamic program.

cdef extern from "dynamic/penalised.hpp" namespace "minpen::dynamic" nogil:
    cdef cppclass Answer:
        double cost
        vector[Py_ssize_t] changes

    cdef cppclass Penalised:
        Penalised(Sweep& sweep, const Py_ssize_t* boundaries, Py_ssize_t n_groups, Py_ssize_t min_size,
                  const double* penalties, Py_ssize_t n_penalties) except +
        bint advance() except +
        Py_ssize_t done()
        Py_ssize_t total()
        const Answer& answer(Py_ssize_t i)


def dynamic_penalised(
    cost,
    const double[:, ::1] values not None,
    const Py_ssize_t[::1] boundaries not None,
    const double[::1] penalties not None,
    *,
    const double[:, ::1] weights=None,
    const double[::1] parameters=None,
    Py_ssize_t min_size=1,
    progress=None,
):
    cdef Py_ssize_t n_groups = boundaries.shape[0] - 1, n_lanes = penalties.shape[0], i
    cdef unique_ptr[Sweep] sweep
    sweep.reset(new_sweep(cost, values, weights, parameters))
    cdef unique_ptr[Penalised] owner
    owner.reset(new Penalised(sweep.get()[0], &boundaries[0], n_groups, min_size, &penalties[0], n_lanes))
    cdef Penalised* program = owner.get()
    with nogil:
        while program.advance():
            poll_sweep(sweep.get(), progress, program.done(), program.total())

    costs, changepoints = np.empty(n_lanes), []
    for i in range(n_lanes):
        costs[i] = program.answer(i).cost
        changepoints.append(as_array(program.answer(i).changes))
    return costs, changepoints
