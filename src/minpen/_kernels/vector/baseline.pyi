from collections.abc import Callable

from minpen._arrays import Floats, Ints

def dynamic_path(
    cost: str | Callable[[int, int, int], Floats],
    values: Floats,
    boundaries: Ints,
    max_segments: int,
    *,
    weights: Floats | None = None,
    parameters: Floats | None = None,
    min_size: int = 1,
    progress: Callable[[int, int], object] | None = None,
) -> tuple[Floats, list[Ints]]:
    """The best segmentation with each number of segments, in O(Dn²) time and 12·D·n bytes.

    Arrays are C-contiguous and finite; the caller checks them. On a tie the earliest last change
    wins, and every instruction set gives the same bits.

    Parameters
    ----------
    cost
        A name in csrc/costs/table.hpp.

        - "counts": the cost of csrc/engine/counts.hpp, on one channel. `parameters` holds the dispersion.
        - "gaussian": the weighted residual sum of squares, summed over channels.
        - "histogram": N log(width / N). Each row of `values` is a cell's count and positive width.
        - "linear": the same as "gaussian", about a straight line. `parameters` may hold the points'
          increasing positions.
        - "mean-variance": twice the negative Gaussian log-likelihood, summed over channels. A weight
          counts as that many copies. `parameters` holds each channel's least variance, above 1e-300.
        - "kernel": the weighted scatter in the feature space of exp(-|x - y|² / 2h²). `parameters`
          holds h, between 1e-150 and 1e150. Weights must have one column.

        Or a function of (begin, first, count). Entry [i, j] of its result is the cost of the points from
        begin + i to first + j, both included, for the starts from a group's `begin` to first + count - 1.
    values
        Shape (n, channels), with n at least 1.
    boundaries
        0 = b0 < ... < bk = n. No segment spans two groups; one shorter than `min_size` is one segment.
    max_segments
        At least 1. It counts the segments that the groups force.
    weights
        Shape (n, 1) or (n, channels). Zero means missing, but the row still counts toward `min_size`.
    parameters
        The cost's own numbers, if it has any.
    progress
        Called as progress(done, total) at each poll, so never in a short run.

    Returns
    -------
    costs, changepoints
        Entry d - 1 is for d segments: their cost, and the d - 1 starts after the first, the groups'
        boundaries included. Where d is impossible the cost is infinite and the array empty.
    """

def dynamic_penalised(
    cost: str | Callable[[int, int, int], Floats],
    values: Floats,
    boundaries: Ints,
    penalties: Floats,
    *,
    weights: Floats | None = None,
    parameters: Floats | None = None,
    min_size: int = 1,
    progress: Callable[[int, int], object] | None = None,
) -> tuple[Floats, list[Ints]]:
    """For each penalty, the exact minimiser of cost + penalty · number of changes.

    Penalties are at least 0, in any order; the other arguments are those of `dynamic_path`. Entry i
    of the result holds the unpenalised cost and the change points for penalty i, and does not depend
    on the other penalties, except by rounding with many channels. A cost that overflows is
    infinite, and its change points mean nothing.

    Time grows about as n log n for each penalty, in 16·n bytes, plus 4·n for each. For "kernel" and
    "histogram" it grows as n times the length of the segments, and for a function as n².
    """

def log_exp_expm1(x: float) -> tuple[float, float, float]:
    """The three functions of csrc/vector_math.hpp at x, for tests."""

class PrunedLanes:
    """Exact segmentations for each of `penalties`, or with 1 to `max_segments` segments.

    The loss is least squares, on finite values centred near zero; or, given a `dispersion`, that of
    csrc/engine/counts.hpp. Weights are positive. `boundaries` are as for `dynamic_path`.

    With `may_give_up`, there are no lanes at all if `dynamic_path` or `dynamic_penalised` would be quicker.
    """

    def __init__(
        self,
        values: Floats,
        weights: Floats | None,
        boundaries: Ints,
        min_size: int,
        *,
        penalties: Floats | None = None,
        max_segments: int = 0,
        dispersion: float | None = None,
        may_give_up: bool = False,
    ) -> None: ...
    @property
    def costs(self) -> Floats:
        """By lane, with the penalty of each change inside a group. Infinite for an impossible size."""

    def __len__(self) -> int: ...
    def __getitem__(self, lane: int) -> Ints:
        """The starts of a lane's segments, traced on demand. Pickling gives a list of them all."""
