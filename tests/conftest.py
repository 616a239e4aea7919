import os
from importlib import import_module

import pytest
from hypothesis import HealthCheck, settings

from minpen._kernels import vector
from minpen._kernels.cpu import instruction_sets

os.environ["MPLBACKEND"] = "Agg"
os.environ["OMP_NUM_THREADS"] = "1"  # On a busy machine, scikit-learn's threads mostly wait for each other.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=instruction_sets())
def instruction_set(request, monkeypatch):
    """Runs the test once with each build that this machine can run."""
    monkeypatch.setattr(vector, "active", import_module(f"minpen._kernels.vector.{request.param}"))
    return request.param
