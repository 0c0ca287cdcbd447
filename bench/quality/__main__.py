"""python -m bench.quality DATA [ROW...]. The exit status is 1 if a target is missed."""

import argparse
import importlib
import pkgutil
import tempfile
import time
from pathlib import Path

from bench import quality


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(quality.__path__) if module.name != "__main__"]
    modules = [importlib.import_module(f"{quality.__name__}.{name}") for name in names]
    rows = {name: row for module in modules for name, row in getattr(module, "ROWS", {}).items()}
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=quality.__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data sets")
    parser.add_argument("rows", nargs="*", help=f"by default, all: {' '.join(rows)}")
    given = parser.parse_args()
    if not given.data.is_dir():
        parser.error(f"{given.data} is not a folder; docs/knowledge.md says which data sets it should hold")
    if unknown := set(given.rows) - set(rows):
        parser.error(f"there is no row {min(unknown)}; the rows are {' '.join(rows)}")

    missed, start = 0, time.monotonic()
    for name in given.rows or rows:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in rows[name](given.data, Path(scratch)):
                missed += figure.missed
                verdict = f"{figure.target}: {'MISSED' if figure.missed else 'met'}" if figure.target else ""
                print(f"{name:26} {figure.measure:52} {figure.value:9.4g}  {verdict}".rstrip(), flush=True)
    print(f"{missed} missed, in {time.monotonic() - start:.0f} s")
    return 1 if missed else 0


raise SystemExit(main())
