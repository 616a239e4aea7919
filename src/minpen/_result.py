"""What all results share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np

Class = TypeVar("Class", bound=type)


def public(module: str) -> Callable[[Class], Class]:
    """Pickles name the class where users find it, so its file is free to move."""

    def rename(cls: Class) -> Class:
        cls.__module__ = module
        return cls

    return rename


class Result:
    """Base of frozen dataclasses, whose arrays it makes read-only, after unpickling too."""

    # Fields of a private class are pickled as dicts. Each is listed here with the function that rebuilds it.
    _private_fields: ClassVar[Mapping[str, Callable[..., Any]]] = {}

    def __post_init__(self) -> None:
        fields, array = vars(self), np.ndarray
        for name, value in fields.items():
            if isinstance(value, array):
                fields[name] = read_only(value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {name: getattr(self, name).as_dict() for name in self._private_fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name, rebuild in self._private_fields.items():
            if isinstance(state[name], dict):  # Release 0.1.0 stored the object itself.
                vars(self)[name] = rebuild(**state[name])
        self.__post_init__()


def read_only(array: Any) -> Any:
    view = array.view()
    view.setflags(False)  # Not writeable. The keyword would double the time.
    return view
