"""Exact solvers for one signal. Each loss is a subclass of one of the three."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, Protocol

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._kernels import vector
from minpen._selection.hull import LANES
from minpen._selection.shapes import PenaltyShapes
from minpen._workers import map_tasks

POINTS_PER_TASK = 2**17
N_BLOCKS, BLOCK_SIZE = 127, 256  # of an excerpt
FEW_POINTS, MANY_CHANNELS = 2000, 64
MAX_PRUNED_CELLS = 10**10  # points times segments
MAX_TABLE_CELLS = 3 * 10**8  # the same, where each takes 12 bytes
SMALL_TABLE_CELLS, SMALL_TABLE_POINTS = 3 * 10**7, 10**5  # up to which the engine may hand over a path
MAX_QUADRATIC_WORK = 10**12  # squared lengths of groups, times (3 + channels + segments / 4)


class StartsBySize(Protocol):
    def __getitem__(self, index: int, /) -> Ints: ...


@dataclass(frozen=True)
class Solver(ABC):
    """A signal in units that suit floating point, and a cost in csrc/costs.

    A penalty takes about n log n, and a path quadratic time. Values and weights have a column per
    channel, or weights one in all.
    """

    cost: ClassVar[str]
    uses_excerpt: ClassVar[bool] = False
    _points_per_task: ClassVar[int] = 2**12

    values: Floats
    weights: Floats | None
    boundaries: Ints
    scale: float = 1.0  # of the caller's values, in these units
    weight_scale: float = 1.0
    offset: float = 0.0  # what the kernels leave out of every cost
    parameters: dict[str, Any] = field(default_factory=dict)  # the loss's, as estimated
    least_size: int = 1  # of a segment, whatever min_size is
    cost_parameters: Floats | None = None
    progress: bool = False  # whether a long run draws a bar

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_groups(self) -> int:
        return len(self.boundaries) - 1

    @property
    def n_free(self) -> int:
        return len(self) - self.n_groups + 1

    @property
    def n_channels(self) -> int:
        return self.values.size // len(self)

    @property
    def n_lanes(self) -> int:
        """How many penalties cost little more than one. On a long signal, each mostly runs alone."""
        return LANES if len(self) < FEW_POINTS or self.n_channels >= MANY_CHANNELS else 1

    @abstractmethod
    def shapes(self) -> PenaltyShapes: ...

    def path(self, max_segments: int, min_size: int) -> tuple[Floats, StartsBySize]:
        """The least cost with each number of segments, and their starts."""
        self._check_work(max_segments)
        self._check_cells(max_segments, MAX_TABLE_CELLS)
        costs, starts = self._run(vector.active.dynamic_path, max_segments, min_size)
        return costs + self.offset, starts

    def excerpt(self) -> Solver | None:
        """Evenly spaced blocks of a long signal, if they are enough to measure its noise."""
        if not self.uses_excerpt or len(self) < 2 * N_BLOCKS * BLOCK_SIZE:
            return None
        firsts = np.linspace(0, len(self) - BLOCK_SIZE, N_BLOCKS).astype(np.intp)
        points = np.add.outer(firsts, np.arange(BLOCK_SIZE)).ravel()
        cuts = np.r_[0 : len(points) + 1 : BLOCK_SIZE, np.searchsorted(points, self.boundaries)]
        excerpt = replace(self._part(points, np.unique(cuts)), offset=self.offset * len(points) / len(self))
        # Where most values repeat, the noise may lie between the blocks.
        return excerpt if 2 * np.count_nonzero(excerpt.moved()) > len(excerpt) else None

    def to_caller(self, cost: Any) -> Any:
        unit = self.scale * self.weight_scale * self.scale
        if 1e-100 < unit < 1e100:
            return cost * unit
        with np.errstate(over="ignore"):  # Such data have a segmentation, though its cost is no float.
            return cost * self.scale * self.weight_scale * self.scale

    def from_caller(self, cost: float) -> float:
        return cost / self.scale / self.weight_scale / self.scale

    def moved(self) -> Bools:
        """For the n + 1 places around the points: whether the values on both sides differ, in one group."""
        differ = self.values[1:] != self.values[:-1]
        moved = np.empty(len(self) + 1, bool)
        moved[1:-1] = differ if differ.ndim == 1 else differ.any(axis=1)
        moved[self.boundaries] = False
        return moved

    def lone_points(self) -> Bools:
        """Which points equal no neighbour, but have one in their group. Noiseless steps have none."""
        ends = self.moved()
        ends[self.boundaries] = True
        alone = ends[1:] & ends[:-1]
        alone[self.boundaries[:-1][self.boundaries[1:] == self.boundaries[:-1] + 1]] = False
        return alone

    def penalised(
        self, penalties: Sequence[float], min_size: int, workers: int | Executor = 1
    ) -> list[tuple[float, Ints]]:
        """For each penalty, the cost without it and the segments' starts."""
        solve = partial(type(self)._solve, penalties=np.array(penalties), min_size=min_size)
        if self.n_groups == 1 or len(self) <= self._points_per_task:
            return [(cost + self.offset, starts) for cost, starts in solve(self)]
        # The tasks do not depend on the workers, so neither does the rounding.
        targets = [*range(0, len(self), self._points_per_task), len(self)]
        cuts = np.unique(np.searchsorted(self.boundaries, targets))
        parts = list(map_tasks(solve, (self._groups(*pair) for pair in pairwise(cuts)), workers))
        firsts = self.boundaries[cuts[:-1]]
        return [
            (
                sum(cost for cost, _ in lane) + self.offset,
                np.concatenate([starts + first for (_, starts), first in zip(lane, firsts, strict=True)]),
            )
            for lane in zip(*parts, strict=True)
        ]

    def _solve(self, penalties: Floats, min_size: int) -> list[tuple[float, Ints]]:
        costs, starts = self._run(vector.active.dynamic_penalised, penalties, min_size)
        return [(cost, starts[lane]) for lane, cost in enumerate(costs.tolist())]

    def _run(self, kernel: Callable[..., Any], lanes: Any, min_size: int) -> tuple[Floats, StartsBySize]:
        bar = _ProgressBar() if self.progress else None
        try:
            costs, changes = kernel(
                self.cost,
                self.values.reshape(len(self), -1),
                self.boundaries,
                lanes,
                weights=None if self.weights is None else self.weights.reshape(len(self), -1),
                parameters=self.cost_parameters,
                min_size=min_size,
                progress=bar,
            )
        finally:
            if bar:
                bar.close()
        return costs, _Starts(changes)

    def _groups(self, first: int, last: int) -> Solver:
        boundaries = self.boundaries[first : last + 1]
        return self._part(slice(boundaries[0], boundaries[-1]), boundaries - boundaries[0])

    def _part(self, points: slice | Ints, boundaries: Ints) -> Solver:
        weights = None if self.weights is None else self.weights[points]
        return replace(self, values=self.values[points], weights=weights, boundaries=boundaries)

    def _check_work(self, max_segments: int) -> None:
        per_pair = 3 + self.n_channels + max_segments / 4
        if len(self) ** 2 * per_pair <= MAX_QUADRATIC_WORK:
            return
        lengths = np.diff(self.boundaries).astype(float)
        if lengths @ lengths * per_pair > MAX_QUADRATIC_WORK:
            raise ValueError(
                f"this search takes quadratic time, so here it is limited to about "
                f"{(MAX_QUADRATIC_WORK / per_pair) ** 0.5:,.0f} points in one group, and y has "
                f"{lengths.max():,.0f}. Split y with groups=, or average blocks of points. Without "
                "n_segments, segment takes about linear time for every named loss but 'kernel'"
            )

    def _check_cells(self, max_segments: int, limit: int) -> None:
        if max_segments * len(self) > limit:
            raise ValueError(
                f"{max_segments:,} segments times {len(self):,} points is over the limit of {limit:.0e}; "
                "segment(y) and segment(y, penalty=...) find any number of segments"
            )


class PrunedSolver(Solver):
    """For one parameter of one channel, with no columns: about linear time, on the engine in csrc/engine.

    The engine gives up where its pruning fails, and the general programs then take over.
    """

    n_lanes = LANES
    _points_per_task = POINTS_PER_TASK

    def path(self, max_segments: int, min_size: int) -> tuple[Floats, StartsBySize]:
        self._check_cells(max_segments, MAX_PRUNED_CELLS)
        is_small = max_segments * len(self) <= SMALL_TABLE_CELLS and len(self) <= SMALL_TABLE_POINTS
        lanes = self._lanes(min_size, max_segments=max_segments, may_give_up=is_small)
        if not lanes:
            return super().path(max_segments, min_size)
        return lanes.costs + self.offset, lanes

    def _solve(self, penalties: Floats, min_size: int) -> list[tuple[float, Ints]]:
        lanes = self._lanes(min_size, penalties=penalties, may_give_up=True)
        if not lanes:
            return super()._solve(penalties, min_size)
        found = []
        for lane, (penalty, cost) in enumerate(zip(penalties.tolist(), lanes.costs.tolist(), strict=True)):
            starts = lanes[lane]
            found.append((cost - penalty * (len(starts) - self.n_groups), starts))
        return found

    def _lanes(self, min_size: int, **lanes: Any) -> vector.active.PrunedLanes:
        return vector.active.PrunedLanes(
            self.values, self.weights, self.boundaries, min_size, **lanes, **self.parameters
        )


class QuadraticSolver(Solver):
    """For a cost whose statistics do not join, so that a penalty takes quadratic time too."""

    n_lanes = LANES

    def penalised(
        self, penalties: Sequence[float], min_size: int, workers: int | Executor = 1
    ) -> list[tuple[float, Ints]]:
        self._check_work(0)
        return super().penalised(penalties, min_size, workers)


class _Starts:
    """A kernel's change points with 0 put first, on demand. Pickling gives a list of them all."""

    _ZERO = np.zeros(1, np.intp)

    def __init__(self, changes: list[Ints]) -> None:
        self._changes = changes

    def __getitem__(self, index: int) -> Ints:
        return np.concatenate((self._ZERO, self._changes[index]))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, ([self[index] for index in range(len(self._changes))],)


class _ProgressBar:
    """Shows on standard error, once a kernel has run for a second."""

    _bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None:
            from tqdm import tqdm

            layout = "segmenting {percentage:3.0f}%|{bar}| {elapsed}"
            self._bar = tqdm(total=total, delay=1, leave=False, bar_format=layout)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
