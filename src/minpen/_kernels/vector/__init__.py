"""Kernels that are built once per instruction set. `active` is the build in use."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from minpen._kernels.cpu import instruction_sets

if TYPE_CHECKING:
    from minpen._kernels.vector import baseline as active
else:
    _name = os.environ.get("MINPEN_ISA") or instruction_sets()[-1]
    if _name not in instruction_sets():
        raise ValueError(f"On this machine, MINPEN_ISA must be one of {instruction_sets()}, not {_name!r}")
    active = import_module(f"{__name__}.{_name}")

__all__ = ["active"]
