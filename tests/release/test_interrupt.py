from pathlib import Path

import pytest

# Paths would take minutes, and penalties seconds. A noiseless ramp is the slowest signal.
PRUNED = [
    f"{call}, loss={loss!r})"
    for loss in ("gaussian", "poisson", "negative-binomial")
    for call in (
        "segment_path(ramp(10**6)",
        "segment(ramp(10**7), penalty=1e16, groups=halves(10**7), workers=2",
    )
]
GENERAL = [
    f"{call}, loss={loss!r})"
    for loss, signal, long_signal, n, penalty in (
        ("gaussian", "noise(size=(300_000, 2))", "ramp(10**7).reshape(-1, 2)", 5 * 10**6, 1e14),
        ("mean-variance", "noise(size=300_000)", "ramp(5 * 10**6)", 5 * 10**6, 1e6),
        ("linear", "noise(size=300_000)", "ramp(5 * 10**6) ** 2 / 1e6", 5 * 10**6, 1e10),
        ("kernel", "noise(size=300_000)", "noise(size=300_000)", 300_000, 100),
    )
    for call in (
        f"segment_path({signal}, 20",
        f"segment({long_signal}, penalty={penalty}, groups=halves({n}), workers=2",
    )
]
OTHERS = ["segment(ramp(10**7), penalty=1e16)", "segment(noise(size=300_000), loss='kernel')"]


@pytest.mark.parametrize("call", PRUNED + GENERAL + OTHERS)
def test_kernels_release_the_gil_and_stop_on_ctrl_c(python, call):
    printed = python(Path(__file__).with_name("interrupt_a_kernel.py"), f"minpen.{call}", timeout=30)
    assert printed.startswith("KeyboardInterrupt")
