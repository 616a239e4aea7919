from typing import Any

from minpen._arrays import Floats, Ints

class Wanderer:
    """A signal, for noise as in csrc/wander/model.hpp.

    `edges` are the segments' starts and then the signal's length; `bounds` are the indices of those that
    are groups' edges. `models` has a row (scatter, wave, drift, memory) for each group, or one for all.
    Several channels lie one after the other, as do their models. `signs` takes only one.
    """

    def __init__(
        self,
        values: Floats,
        weights: Floats | None,
        spreads: Floats | None,
        odds: Floats | None = None,
        n_channels: int = 1,
    ) -> None: ...
    def select(
        self,
        edges: Ints,
        firsts: Ints,
        lasts: Ints,
        models: Floats,
        base_prices: Floats,
        prices: Any,
        rescaling: tuple[float, float] | None,
    ) -> tuple[Ints, Floats, Floats]:
        """The edges kept, and each group's criterion and scale. Group g spans edges firsts[g] to lasts[g].

        `prices` and `rescaling` have the fields of the structs in csrc/wander/select.hpp.
        """

    def signs(self, edges: Ints, bounds: Ints, least_variance: float, own_discount: float) -> Floats:
        """Rows of z-scores, by group: of the clearest covariance of windows, of the lean, and of a line.

        The first two are the larger of that of all groups together, and the group's less `own_discount`.
        """

    def place(
        self, edges: Ints, bounds: Ints, models: Floats, shortest: int, may_move: bool, redundancy: float = 1
    ) -> tuple[Ints, Ints, Floats]:
        """The edges as moved; each change's 95% interval; and rows of jumps, errors and joint scores."""
