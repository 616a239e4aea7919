"""What all results share."""

from __future__ import annotations

from typing import Any

import numpy as np


class Result:
    """Base of frozen dataclasses, whose arrays it makes read-only, after unpickling too."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                vars(self)[name] = read_only(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Result.__post_init__(self)


def read_only(array: Any) -> Any:
    view = array.view()
    view.setflags(write=False)
    return view
