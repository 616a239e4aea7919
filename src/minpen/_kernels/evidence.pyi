from minpen._arrays import Floats, Ints
from minpen._changepoints.noise import Scales

N_SCALES: int

class Profile:
    """A signal in units of about its noise. Every `starts` includes the starts of the groups."""

    def __init__(self, values: Floats, weights: Floats | None, boundaries: Ints) -> None: ...
    def variance_by_scale(self, starts: Ints) -> Floats:
        """Two rows: Allan's variance times the length, and the number of independent pairs behind it."""

    def errors(self, starts: Ints, predict: bool) -> dict[str, float]:
        """The fields of `Errors` in csrc/evidence/profile.hpp; without `predict`, only the first two hold."""

    def thin(self, starts: Ints, noise: Scales, prices: Floats) -> Ints:
        """Drops the weakest of k changes while its squared z-score is below prices[k - 1]."""

    def relocate(self, starts: Ints, noise: Scales, min_size: int, robust: bool) -> Ints: ...
    def assess(self, starts: Ints, noise: Scales, min_size: int, robust: bool) -> tuple[Floats, Ints]:
        """Each change's z-score, and a 95% interval for its position."""
