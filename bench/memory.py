"""The peak memory of a process."""

import subprocess
import sys

# A child starts from its parent's peak, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == "darwin" else 10))
"""


def peak_mb(command):
    return int(subprocess.check_output([sys.executable, "-c", LAUNCHER, *command]))
