from cpython.exc cimport PyErr_CheckSignals


cdef inline int poll() except -1 with gil:
    """Raises if the user pressed Ctrl-C or the task was cancelled. Call it every 10 to 100 ms."""
    from minpen._workers import check_cancelled

    PyErr_CheckSignals()
    check_cancelled()
    return 0
