"""Lets another thread stop a kernel, because only the main thread sees Ctrl-C."""

import threading
from concurrent.futures import CancelledError

_thread = threading.local()


def stop_when(cancelled: threading.Event) -> None:
    """From now on, kernels on this thread raise CancelledError once the event is set."""
    _thread.cancelled = cancelled


def check_cancelled() -> None:
    if hasattr(_thread, "cancelled") and _thread.cancelled.is_set():
        raise CancelledError
