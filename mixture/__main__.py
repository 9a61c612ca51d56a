"""The main job, end to end: build experts on the bundled load, mix them, and write a report."""

import argparse
import io
import sys
from pathlib import Path

from mixture import Forecaster, datasets


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every encoding has the summary's signs, or the path's
    parser = argparse.ArgumentParser("python -m mixture", description=__doc__)
    parser.add_argument("report", nargs="?", type=Path, default="load.html", help="default: %(default)s")
    path = parser.parse_args(arguments).report.expanduser()
    if path.is_dir() or not path.parent.is_dir():
        parser.error(f"the report must be a file in a folder that exists, not {str(path)!r}")

    print("Forecasting two years of Victoria's load, a day ahead. The last day stands for tomorrow.")
    load = datasets.victoria()
    load.loc["2014-12-31", "load"] = float("nan")
    mix = Forecaster(load, target="load", start="2013-01-01", schedule="day ahead").mixture
    print(f"\n{mix.summary()}\n", flush=True)
    written = mix.report(path, title="Victoria's load, a day ahead", unit="MW")
    print(f"Wrote {written.resolve()}")


if __name__ == "__main__":
    main()
