from typing import Any

from minpen._arrays import Floats, Ints

class Wanderer:
    """A signal, for noise as in csrc/wander/model.hpp.

    `edges` are the segments' starts and then the signal's length; `bounds` are the indices of those that
    are groups' edges. `models` has a row (scatter, wave, drift, memory) for each group, or one for all.
    """

    def __init__(self, values: Floats, weights: Floats | None, spreads: Floats | None) -> None: ...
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
        """Two rows of z-scores, by group: of the clearest covariance of windows, and of the lean.

        Each is that of all groups together or, if it is larger by over `own_discount`, the group's less that.
        """

    def place(
        self, edges: Ints, bounds: Ints, models: Floats, shortest: int, may_move: bool
    ) -> tuple[Ints, Ints, Floats, Floats]:
        """The edges as moved; and each change's 95% interval, jump and standard error."""
