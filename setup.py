"""Builds the kernels. Those in _kernels/vector are built once per instruction set."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/minpen/_kernels")
# Without contraction, every instruction set rounds alike and so finds the same change points.
FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
INSTRUCTION_SETS = {"baseline": []}
if platform.machine() == "x86_64" and "arm64" not in os.environ.get("ARCHFLAGS", ""):
    INSTRUCTION_SETS["avx2"] = ["-mavx2"]
    INSTRUCTION_SETS["avx512"] = ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"]


def extension(source, flags=()):
    binds_cpp = source.parent.name == "vector" or ".hpp" in source.read_text(encoding="utf-8")
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [str(source)],
        include_dirs=["csrc"],
        depends=sorted(map(str, Path("csrc").rglob("*.hpp"))) if binds_cpp else [],
        extra_compile_args=[*FLAGS, *flags, *os.environ.get("MINPEN_CXXFLAGS", "").split()],
        language="c++",
    )


setup(
    ext_modules=cythonize(
        # The slowest to compile come first, so that all cores finish together.
        [extension(KERNELS / "vector" / f"{name}.pyx", flags) for name, flags in INSTRUCTION_SETS.items()]
        + [extension(source) for source in sorted(KERNELS.glob("*.pyx"))],
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
