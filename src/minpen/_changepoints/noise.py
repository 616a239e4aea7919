"""What the default method reports of the noise."""

from __future__ import annotations

from dataclasses import dataclass

from minpen._result import public


@public("minpen")
@dataclass(frozen=True)
class Noise:
    """The kind of noise that was found.

    Attributes
    ----------
    sd : float
        The typical standard deviation around the segments' levels, under the final weights.
    correlated : bool
        Neighbouring points move together: waves, a trend, a season or a random walk.
    heavy_tailed : bool
        Large deviations are more common than in Gaussian noise.
    uneven : bool
        Some stretches are noisier than others.
    """

    sd: float
    correlated: bool = False
    heavy_tailed: bool = False
    uneven: bool = False

    def __str__(self) -> str:
        if self.sd == 0:
            return "none"
        kinds = ["correlated" if self.correlated else "independent"]
        kinds += ["heavy-tailed"] * self.heavy_tailed + ["uneven"] * self.uneven
        return f"{', '.join(kinds)}, sd {self.sd:.3g}"
