"""`auto` over the default experts, against four published records.

Run as `python -m benchmarks.records`, or with the names of some: post_covid, gefcom2014, epex, german_prices.
"""

import argparse

from benchmarks.measure import cpu_run, duration, heading, line, verdict
from mixture import Mixture
from support.data import SHARED
from support.records import RECORDS


def report(name):
    record = RECORDS[name]
    (y, forecasts), taken = cpu_run(record.forecasts)
    mix = Mixture(y, forecasts, "auto")
    plain = Mixture(y, forecasts.mean(axis=1).to_frame("average"), schedule=mix.schedule)
    ours, average = record.score(mix), record.score(plain)
    target = verdict(f"at most {record.published}", ours <= record.published)
    line(name, record.measure, f"{ours:.3f}", f"{average:.3f}", target, duration(taken))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help="by default, all four")
    names = parser.parse_args().names or list(RECORDS)
    if unknown := [name for name in names if name not in RECORDS]:
        parser.error(f"no record is named {unknown[0]}. Choose from {', '.join(RECORDS)}.")
    if not SHARED.is_dir():
        print("Skipped the records: the folder ../shared is absent.")
        return
    heading("Records", "benchmark", "measure", "auto", "plain average", "record", "CPU time for the experts")
    for name in names:
        report(name)


if __name__ == "__main__":
    main()
