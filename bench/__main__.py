"""`make bench`: planbus beside its peers, in one run. The tables come out as Markdown."""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.chart import draw
from bench.ours.deployed import broker
from bench.rows import TABLES, Bench


def main() -> None:
    names = [name for table in TABLES.values() for name in table]
    parser = argparse.ArgumentParser(prog="python -m bench", description="Measure planbus beside LangGraph and DBOS.")
    parser.add_argument("measures", nargs="*", default=names, help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every duration and count, for a quick look")
    parser.add_argument("--chart", type=Path, help="where to draw the throughput")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(names):
        parser.error(f"no measure is named {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)

    rows = []
    with TemporaryDirectory(prefix="bench-") as folder, broker(Path(folder)) as kafka:
        for title, table in TABLES.items():
            if chosen := [measure for name, measure in table.items() if name in options.measures]:
                print(f"\n### {title}\n\n| Measure | planbus | Against | Ratio | Target |\n|---|---|---|---|---|")
            for row in (row for measure in chosen for row in measure(Bench(kafka, options.scale))):
                target = row.target + {True: ": met", False: ": **missed**", None: ""}[row.met]
                print(f"| {row.measure} | {row.ours} | {row.against} | {row.ratio} | {target} |", flush=True)
                rows.append(row)
    if options.chart and (rated := [row for row in rows if row.rates]):
        draw(rated, options.chart)


if __name__ == "__main__":
    main()
