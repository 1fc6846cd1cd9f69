"""Time the report of a large tree, and weigh its page.

uv run python benchmarks/report.py [--rows 1000000] [--max-concepts 8000]
"""

import argparse
import copy
import tempfile
from pathlib import Path
from time import perf_counter

from tables import made

import sortal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--max-concepts", type=int, help="The tree's cap; none by default.")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()

    sortal.report(sortal.Cobweb(6).fit(made(2000, 8, 6)[0]))  # loads the compiled kernels
    table, _ = made(options.rows, 8, 6)
    model = sortal.Cobweb(6, max_concepts=options.max_concepts).fit(table)
    kept = model.hierarchy.kept
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        for _ in range(options.runs):
            model.hierarchy.kept = copy.deepcopy(kept)  # so that definitions are learned anew
            start = perf_counter()
            sortal.report(model, page)
            took, size = perf_counter() - start, page.stat().st_size / 1e6
            print(f"{options.rows:,} rows of 14 columns: {took:.2f} s, {size:.2f} MB")


if __name__ == "__main__":
    main()
