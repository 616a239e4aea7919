"""Evaluates the call given as argument, and presses Ctrl-C once it is deep in a kernel.

Prints the seconds from Ctrl-C until the call and all its threads have stopped.
"""

import os
import signal
import sys
import threading
import time
import traceback

import numpy as np

import minpen
from minpen._kernels import vector

running = set()
pressed = []
polled = []  # Shows that a kernel stopped, and did not merely finish.


def watched(kernel):
    def run(*arguments, **options):
        running.add(call := object())
        try:
            return kernel(*arguments, **options)
        except BaseException as error:
            polled.extend(frame.name.endswith("poll") for frame in traceback.extract_tb(error.__traceback__))
            raise
        finally:
            running.remove(call)

    return run


def press_when_busy():
    seen = set()
    while not seen & running:
        seen = set(running)
        time.sleep(0.1)
    pressed.append(time.monotonic())
    os.kill(os.getpid(), signal.SIGINT)


for name in ("PrunedLanes", "dynamic_path", "dynamic_penalised"):
    setattr(vector.active, name, watched(getattr(vector.active, name)))
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job inherits SIG_IGN.
sys.setswitchinterval(1000)  # So the watcher runs only if the kernel lets go of the GIL.
threading.Thread(target=press_when_busy, daemon=True).start()
names = {
    "minpen": minpen,
    "ramp": lambda n: np.arange(float(n)),
    "noise": np.random.default_rng(0).normal,
    "halves": lambda n: np.arange(n) >= n // 2,
}
try:
    # Given a string, eval would count the interrupt as unhandled and set the exit status.
    eval(compile(sys.argv[1], "call", "eval"), names)
except KeyboardInterrupt:
    assert not running
    assert any(polled)
    print(f"KeyboardInterrupt after {time.monotonic() - pressed[0]:.3f} s")
