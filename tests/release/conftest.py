import subprocess
import sys
from textwrap import dedent

import pytest


@pytest.fixture
def python(tmp_path):
    """Runs code, or a script, in a new interpreter in an empty folder. Returns what it printed."""

    def run(program, *arguments, timeout=120):
        source = ["-c", dedent(program)] if isinstance(program, str) else [program]
        done = subprocess.run(
            [sys.executable, *source, *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
