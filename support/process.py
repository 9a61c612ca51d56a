"""Code run in a fresh interpreter."""

import os
import subprocess
import sys


def python(code, folder=None, **environment):
    """What the code prints. It must succeed."""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
