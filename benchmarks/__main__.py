"""Run every benchmark, or those named, each in a process of its own. The output is Markdown."""

import subprocess
import sys

SECTIONS = (
    "peers",
    "operation",
    "tuning",
    "accuracy",
    "bands",
    "periods",
    "holidays",
    "builders",
    "whole_job",
    "records",
    "pretrained",
    "leads",
    "views",
    "rates",
    "calls",
    "mornings",
    "fleets",
)

for section in sys.argv[1:] or SECTIONS:
    subprocess.run([sys.executable, "-m", f"benchmarks.{section}"], check=True)
