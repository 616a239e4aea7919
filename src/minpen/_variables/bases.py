"""Orthonormal bases, each as a transform and its inverse, for signals of any length."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minpen._arrays import Floats, as_floats

Transform = Callable[[Floats], Floats]


class Basis(NamedTuple):
    forward: Transform
    inverse: Transform
    is_wavelet: bool = False


def _cosine(values: Floats, kind: int = 2) -> Floats:
    """Kind 3 is the inverse of kind 2."""
    from scipy.fft import dct

    return dct(values, kind, norm="ortho")


def _fourier(values: Floats) -> Floats:
    """The constant, then a cosine and a sine for each frequency."""
    parts = np.fft.rfft(values, norm="ortho").view(float)
    parts[2 : len(values) + len(values) % 2] *= np.sqrt(2)
    return np.delete(parts, 1)[: len(values)]


def _inverse_fourier(coef: Floats) -> Floats:
    parts = np.concatenate([coef[:1], [0], coef[1:], [0] * (1 - len(coef) % 2)])
    parts[2 : len(coef) + len(coef) % 2] /= np.sqrt(2)
    return np.fft.irfft(parts.view(complex), len(coef), norm="ortho")


def _haar_levels(n: int) -> Iterator[tuple[int, Floats, Floats]]:
    """The rotations that merge neighbouring blocks, finest first. The last block may be short."""
    width = 1
    while width < n:
        right = np.minimum(width, n - np.arange(width, n, 2 * width))
        yield width, np.sqrt(width / (width + right)), np.sqrt(right / (width + right))
        width *= 2


def _merge_blocks(values: Floats, levels: Any) -> Floats:
    """In place of each pair of blocks, their scaled mean and their difference. Each level undoes itself."""
    values = values.copy()
    for width, cos, sin in levels:
        right = values[width :: 2 * width]
        left = values[:: 2 * width][: len(right)]
        left[:], right[:] = cos * left + sin * right, sin * left - cos * right
    return values


def _wavelet(name: str, values: Floats, inverse: bool = False) -> Floats:
    """A periodic wavelet transform, coarsest level first. A level of odd length keeps its last value."""
    import pywt

    values = values.copy()
    halves = [len(values) >> level for level in range(1, len(values).bit_length())]
    for half in reversed(halves) if inverse else halves:
        if inverse:
            values[: 2 * half] = pywt.idwt(values[:half], values[half : 2 * half], name, "periodization")
        else:
            values[:half], values[half : 2 * half] = pywt.dwt(values[: 2 * half], name, "periodization")
    return values


def _wavelet_basis(name: str) -> Basis:
    return Basis(partial(_wavelet, name), partial(_wavelet, name, inverse=True), is_wavelet=True)


BASES: dict[str, Basis] = {
    "haar": Basis(
        lambda values: _merge_blocks(values, _haar_levels(len(values))),
        lambda coef: _merge_blocks(coef, reversed(list(_haar_levels(len(coef))))),
        is_wavelet=True,
    ),
    "cosine": Basis(_cosine, lambda coef: _cosine(coef, 3)),
    "fourier": Basis(_fourier, _inverse_fourier),
    "identity": Basis(np.copy, np.copy),
    **{name: _wavelet_basis(name) for name in ("db2", "sym4", "sym8")},
}


def as_bases(basis: Any, n: int) -> dict[Any, Basis]:
    """By label: the name of a built-in basis, the key in a dict, or else the position in a list."""
    if not isinstance(basis, dict):
        listed = basis if _is_several(basis) else [basis]
        basis = {item if isinstance(item, str) else place: item for place, item in enumerate(listed)}
    if not basis:
        raise ValueError("basis is empty")
    return {label: _as_basis(item, n) for label, item in basis.items()}


def _is_several(basis: Any) -> bool:
    """As against one pair of functions, or one matrix written as a list of rows."""
    if not isinstance(basis, list | tuple) or _is_pair(basis):
        return False
    return not basis or _is_pair(basis[0]) or np.ndim(basis[0]) != 1


def _is_pair(basis: Any) -> bool:
    return isinstance(basis, list | tuple) and len(basis) == 2 and all(map(callable, basis))


def _as_basis(basis: Any, n: int) -> Basis:
    if isinstance(basis, str):
        return BASES.get(basis) or _named_wavelet(basis)
    if _is_pair(basis):
        forward, inverse = basis
    else:
        matrix = as_floats(basis, "basis", (2,))
        if matrix.shape != (n, n):
            raise ValueError(f"a basis for {n} values must have shape {(n, n)}, not {matrix.shape}")
        forward, inverse = matrix.T.dot, matrix.dot
    # A transform that is not orthonormal changes the norm of almost every vector.
    probe = np.random.default_rng(0).standard_normal(n)
    coef = as_floats(forward(probe.copy()), "the transform's result")
    if len(coef) != n or not np.isclose(coef @ coef, probe @ probe, rtol=1e-5):
        raise ValueError(f"a basis must be orthonormal: {n} values give {n} coefficients of the same norm")
    if not np.allclose(inverse(coef), probe, rtol=0, atol=1e-4):
        raise ValueError("a basis must be orthonormal, and its inverse must undo its transform")
    return Basis(forward, inverse)


def _named_wavelet(name: str) -> Basis:
    import pywt

    if not any(name in pywt.wavelist(family) for family in ("db", "sym", "coif")):
        raise ValueError(
            f"basis must be one of {', '.join(map(repr, BASES))}, or another orthogonal wavelet of "
            f"PyWavelets ('db', 'sym' or 'coif' and its order), not {name!r}"
        )
    return _wavelet_basis(name)
