"""The vector logarithm and exponential that the segment costs use."""

from decimal import Decimal, localcontext
from importlib import import_module

import numpy as np
import pytest

from minpen._kernels import vector
from minpen._kernels.cpu import instruction_sets

RNG = np.random.default_rng(0)
POSITIVE = np.r_[10 ** RNG.uniform(-307, 308, 500), RNG.uniform(0.5, 2, 3000), RNG.normal(1, 1e-9, 100)]
EXPONENTS = np.r_[RNG.uniform(-708, 709, 500), RNG.uniform(-2, 2, 3000), RNG.normal(0, 1e-12, 100)]


@pytest.mark.parametrize(
    ("which", "exact", "points"),
    [(0, Decimal.ln, POSITIVE), (1, Decimal.exp, EXPONENTS), (2, lambda x: x.exp() - 1, EXPONENTS)],
    ids=["log", "exp", "expm1"],
)
def test_within_two_ulps_and_the_same_on_every_build(which, exact, points):
    builds = [import_module(f"minpen._kernels.vector.{name}") for name in instruction_sets()]
    with localcontext() as context:
        context.prec = 50
        for x in points:
            [found] = {build.log_exp_expm1(x)[which] for build in builds}
            assert abs(Decimal(found) - exact(Decimal(x))) <= 2 * np.spacing(abs(found))


def test_ends_of_the_domains(instruction_set):
    evaluate = vector.active.log_exp_expm1
    assert evaluate(1)[0] == 0
    assert evaluate(0) == (pytest.approx(-709, abs=1), 1, 0)
    assert evaluate(-709)[1:] == evaluate(-np.inf)[1:] == (0, -1)
