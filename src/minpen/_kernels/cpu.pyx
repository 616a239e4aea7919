cdef extern from "cpu.hpp" namespace "minpen":
    bint has_avx2()
    bint has_avx512()


def instruction_sets():
    """The builds that this machine can run, slowest first."""
    return ["baseline"] + ["avx2"] * has_avx2() + ["avx512"] * has_avx512()
