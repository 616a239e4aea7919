"""Kernels that are built once per instruction set. `active` is the build in use."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from minpen._kernels.cpu import instruction_sets

if TYPE_CHECKING:
    from minpen._kernels.vector import baseline as active
else:
    _built = [name for name in instruction_sets() if find_spec(f"{__name__}.{name}")]
    _name = os.environ.get("MINPEN_ISA") or _built[-1]
    if _name not in _built:
        raise ValueError(f"On this machine, MINPEN_ISA must be one of {', '.join(_built)}, not {_name!r}")
    active = import_module(f"{__name__}.{_name}")

__all__ = ["active"]
