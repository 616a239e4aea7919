"""The points to segment: checked, with missing ones left out and their positions remembered."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from minpen._arrays import Bools, Floats, Ints, as_floats
from minpen._changepoints.frames import Origin, unwrap
from minpen._kernels.segments import all_finite

MAX_VALUES = 10**9
MAX_WEIGHT = 1e250  # Sums of weights stay finite.
MAX_WEIGHT_RATIO = 1e24  # Beyond it, rounding a light point would rival the noise of a heavy one.


@dataclass(frozen=True, eq=False)
class Observations:
    values: Floats  # one per point, or a row of channels in which some may be NaN
    weights: Floats | None  # positive
    boundaries: Ints  # of the groups that have points, from 0 to len(values)
    positions: Ints | None  # the caller's, if any point is left out
    group_edges: Ints  # the caller's positions, from 0 to the caller's length
    origin: Origin
    gaps: tuple[Ints, Floats] | None = None  # the points after wide gaps, and the odds of a change at each

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"origin": vars(self.origin)}

    @classmethod
    def from_dict(cls, origin: dict[str, Any], **fields: Any) -> Observations:
        return cls(origin=Origin(**origin), **fields)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_groups(self) -> int:
        return len(self.boundaries) - 1

    def select(self, keep: Bools) -> Observations:
        kept = np.flatnonzero(keep)
        return Observations(
            self.values[kept],
            None if self.weights is None else self.weights[kept],
            np.unique(np.searchsorted(kept, self.boundaries)),
            self.locate(kept),
            self.group_edges,
            self.origin,
        )

    def locate(self, indices: Ints) -> Ints:
        """The caller's positions of observed points."""
        return indices if self.positions is None else self.positions[indices]

    def changepoints(self, starts: Ints) -> Ints:
        """The caller's positions of the starts that are no group's."""
        return self.locate(
            starts[1:] if self.n_groups == 1 else np.delete(starts, starts.searchsorted(self.boundaries[:-1]))
        )

    def spans(self, starts: Ints) -> tuple[Ints, Ints, Bools]:
        """Segments' starts and ends in the caller's positions, and which of them follow a change.

        A missing point belongs to the segment before it, or else to the first of its group.
        """
        located = self.locate(starts)
        if len(self.group_edges) == 2:
            edges = np.concatenate((self.group_edges[:1], located[1:], self.group_edges[1:]))
            return edges[:-1], edges[1:], starts > 0
        group = np.searchsorted(self.group_edges, located, side="right") - 1
        changes = np.zeros(len(starts), bool)
        changes[1:] = group[1:] == group[:-1]
        ends = self.group_edges[group + 1]
        ends[:-1][changes[1:]] = located[changes]
        return np.where(changes, located, self.group_edges[group]), ends, changes


def observe(y: Any, weights: Any, groups: Any) -> Observations:
    if isinstance(y, Observations):
        return y
    y, origin = unwrap(y)
    values = as_floats(y, "y", ndim=(1, 2))
    if values.size > MAX_VALUES:
        raise ValueError(f"y has {values.size:,} values; the limit is {MAX_VALUES:,}")
    if values.shape[1:] == (1,):
        values = values[:, 0]
    edges = _group_edges(groups, len(values))
    observed = None if all_finite(values.ravel()) else _has_a_value(values)
    if weights is not None:
        weights = as_floats(weights, "weights")
        _check_length(weights, "weights", len(values))
        _check_weights(weights)
        observed = weights > 0 if observed is None else observed & (weights > 0)
    if observed is None or observed.all():  # Copies, since results keep them.
        data = Observations(
            values.copy(), None if weights is None else weights.copy(), edges, None, edges, origin
        )
    elif observed.any():
        data = Observations(values, weights, edges, None, edges, origin).select(observed)
    else:
        raise ValueError("every point of y is missing: NaN, or of zero weight")
    if values.ndim == 2 and observed is not None and (empty := np.isnan(data.values).all(axis=0)).any():
        raise ValueError(f"every value of channel {np.argmax(empty)} of y is missing")
    return data


def _check_weights(weights: Floats) -> None:
    least, most = np.fmin.reduce(weights), np.fmax.reduce(weights)
    if least < 0:
        raise ValueError(f"weights is negative at position {np.argmax(weights < 0)}")
    if most > MAX_WEIGHT:
        raise ValueError(f"weights reaches {most:.3g}; the limit is {MAX_WEIGHT:.0e}")
    bound = most / MAX_WEIGHT_RATIO
    if least < bound and (light := (weights < bound) & (weights > 0)).any():
        raise ValueError(
            f"weights is {weights[light][0]:.3g} at position {np.argmax(light)}, over "
            f"{MAX_WEIGHT_RATIO:.0e} times less than the largest; give negligible points a weight of 0"
        )


def _has_a_value(values: Floats) -> Bools:
    missing = np.isnan(values)
    return ~(missing if values.ndim == 1 else np.logical_and.reduce(missing, axis=1))


def _check_length(array: Any, name: str, length: int) -> None:
    if array.shape != (length,):
        raise ValueError(f"{name} must have one entry per point of y ({length}), but has shape {array.shape}")


def _group_edges(groups: Any, length: int) -> Ints:
    if groups is None:
        return np.array([0, length], dtype=np.intp)
    labels = np.asarray(groups)
    _check_length(labels, "groups", length)
    try:
        edges = np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1, [length]])
        firsts = labels[edges[:-1]]
        missing = (firsts != firsts).any() or (firsts.dtype == object and None in firsts)
    except TypeError:  # pandas' NA
        missing = True
    if missing:
        raise ValueError("groups has a missing label")
    return edges
