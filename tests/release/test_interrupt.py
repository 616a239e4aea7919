from pathlib import Path

import pytest

# Each of these would take minutes. A noiseless ramp defeats the pruning of the losses that have it.
PRUNED = [
    f"{call}, loss={loss!r})"
    for loss in ("gaussian", "poisson", "negative-binomial")
    for call in (
        "segment_path(ramp(10**6)",
        "segment(ramp(2 * 10**6), penalty=1e16, groups=halves(2 * 10**6), workers=2",
    )
]
QUADRATIC = [
    f"{call.replace('Y', signal)}, loss={loss!r})"
    for loss, signal in (
        ("gaussian", "noise(size=(300_000, 2))"),
        ("mean-variance", "noise(size=300_000)"),
        ("kernel", "noise(size=300_000)"),
    )
    for call in ("segment_path(Y, 20", "segment(Y, penalty=100, groups=halves(300_000), workers=2")
]
OTHERS = ["segment(ramp(2 * 10**6), penalty=1e16)", "segment(noise(size=300_000), loss='kernel')"]


@pytest.mark.parametrize("call", PRUNED + QUADRATIC + OTHERS)
def test_kernels_release_the_gil_and_stop_on_ctrl_c(python, call):
    printed = python(Path(__file__).with_name("interrupt_a_kernel.py"), f"minpen.{call}", timeout=30)
    assert printed.startswith("KeyboardInterrupt")
