"""The one JSON encoder."""

from typing import Any

import numpy as np
import orjson


def to_json(value: Any) -> bytes:
    """Strict JSON, with null for what is not finite. Bytes within `value` are JSON already."""
    return orjson.dumps(value, default=_convert)


def _convert(value: Any) -> Any:
    if isinstance(value, bytes):
        return orjson.Fragment(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value._asdict() if hasattr(value, "_asdict") else value.to_dicts()  # a named tuple, or a table
