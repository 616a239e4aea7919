# Lets the tests reach csrc/vector_math.hpp.

cdef extern from "vector_math.hpp" namespace "minpen" nogil:
    ctypedef struct MathVec "minpen::Vec":
        pass

    MathVec math_splat "minpen::splat"(double x)
    double math_smallest "minpen::smallest"(MathVec x)
    MathVec vlog(MathVec x)
    MathVec vexp(MathVec x)
    MathVec vexpm1(MathVec x)


def log_exp_expm1(double x):
    return (
        math_smallest(vlog(math_splat(x))),
        math_smallest(vexp(math_splat(x))),
        math_smallest(vexpm1(math_splat(x))),
    )
