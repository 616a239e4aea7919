from cpython.exc cimport PyErr_CheckSignals


# Call this before C++ that allocates. A thread's first exception needs a little memory of its own,
# and if there is none left, glibc ends the process where we want MemoryError.
cdef extern from * nogil:
    """
    #include <exception>
    static inline void prepare_to_throw() { [[maybe_unused]] volatile int count = std::uncaught_exceptions(); }
    """
    void prepare_to_throw()


cdef inline int poll() except -1 with gil:
    """Raises if the user pressed Ctrl-C or the task was cancelled. Call it every 10 to 100 ms."""
    from minpen._kernels.cancellation import check_cancelled

    PyErr_CheckSignals()
    check_cancelled()
    return 0
