"""Time every public method and command on every input form, size and shape, worst first.

uv run python benchmarks/everything.py [--rows 100 10000 1000000] [--only WORD ...]
    [--shapes NAME ...] [--forms NAME ...]

Memory is the rise in peak resident size, on Linux. Growth is the time a row against that at the
size before, so 1 is linear. A size is left out if the one before promises over `--most` seconds.
"""

import argparse
import logging
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import polars as pl
from tables import made

import sortal

FOLDER = Path(tempfile.mkdtemp())
Job = Callable[[], object]


def by_trend(n: int):
    X, y = made(n, 4, 4)
    return X.assign(day=pd.date_range("2020", periods=n, freq="min"), level=np.arange(n) ** 1.5), y


def by_order(n: int):
    X, y = made(n, 2, 2)
    order = X.sort_values(["number0", "word0"]).index
    return X.loc[order], y[order]


SHAPES = {
    "mixed": lambda n: made(n, 8, 6, holes=0.02),
    "many classes": lambda n: made(n, 8, 6, groups=min(n // 5, 200)),
    "many holes": lambda n: made(n, 8, 6, holes=0.7),
    "duplicates": lambda n: tuple(part.iloc[np.arange(n) % 12] for part in made(12, 8, 6)),
    "sorted": by_order,
    "trend": by_trend,
    "2 columns": lambda n: made(n, 1, 1),
    "2,000 columns": lambda n: made(n, 1000, 1000),
}
FORMS = {
    "pandas": lambda X: X,
    "polars": pl.from_pandas,
    "NumPy": lambda X: X.to_numpy(object),
    "dicts": lambda X: X.to_dict("records"),
}


def methods(X, y, frame: pd.DataFrame) -> dict[str, Callable[[], Job]]:
    """For each method, what prepares it. Preparing is not timed."""
    number = pd.Series(np.arange(len(y)) % 7 + y.astype(int).to_numpy(), dtype=float)
    fits = {
        "Cobweb": lambda: sortal.Cobweb().fit(X),
        "Cobweb(5)": lambda: sortal.Cobweb(5).fit(X),
        "CobwebClassifier": lambda: sortal.CobwebClassifier().fit(X, y),
        "CobwebRegressor": lambda: sortal.CobwebRegressor().fit(X, number),
        "CobwebImputer": lambda: sortal.CobwebImputer().fit(X),
        "StarClassifier": lambda: sortal.StarClassifier().fit(X, y),
        "StarClustering": lambda: sortal.StarClustering(4).fit(X),
    }
    uses = {
        "Cobweb.predict": lambda m: m.predict(X),
        "Cobweb.predict_proba": lambda m: m.predict_proba(X),
        "Cobweb.predict_column": lambda m: m.predict_column(X, 0),
        "Cobweb.describe": lambda m: m.describe(),
        "Cobweb.stability": lambda m: m.stability(),
        "Cobweb.cut": lambda m: m.cut(3),
        "Cobweb.score_samples": lambda m: m.score_samples(X),
        "Cobweb.unusual": lambda m: m.unusual(X, 10),
        "Cobweb.nearest, 10 rows": lambda m: m.nearest(frame.head(10)),
        "Cobweb.prune": lambda m: m.prune(frame.head(1000)),
        "Cobweb.tree_.to_json": lambda m: m.tree_.to_json(),
        "Cobweb.save and load": lambda m: (sortal.save(m, FOLDER / "m"), sortal.load(FOLDER / "m")),
        "Cobweb.shareable": lambda m: m.shareable(),
        "Cobweb.report": lambda m: sortal.report(m, FOLDER / "page.html"),
        "CobwebClassifier.predict": lambda m: m.predict(X),
        "CobwebClassifier.explain, 10 rows": lambda m: m.explain(frame.head(10)),
        "CobwebRegressor.predict_interval": lambda m: m.predict_interval(X),
        "CobwebImputer.transform": lambda m: m.transform(X),
        "StarClassifier.predict": lambda m: m.predict(X),
        "StarClassifier.explain": lambda m: m.explain(X),
        "StarClassifier.rules_.to_sql": lambda m: m.rules_.to_sql(),
        "StarClustering.predict": lambda m: m.predict(X),
    }
    fitted = cache(lambda name: fits[name]())

    def using(name: str) -> Job:
        model = fitted(name.partition(".")[0])
        return lambda: uses[name](model)

    return {
        "Cobweb.partial_fit": lambda: lambda: sortal.Cobweb().partial_fit(X),
        "star": lambda: lambda: sortal.star(X[:1], X[1:], max_size=5),
        **{f"{name}.fit": lambda fit=fit: fit for name, fit in fits.items()},
        **{name: lambda name=name: using(name) for name in uses},
    }


def commands(frame: pd.DataFrame, y: pd.Series) -> dict[str, Callable[[], Job]]:
    file, more, model, out = (FOLDER / name for name in ("a.csv", "b.csv", "model", "out.csv"))
    lines = {
        "inspect": [file],
        "cluster": [file, "--save", model],
        "cluster --method star": [file],
        "rules": [file, "--target", "class"],
        "show": [model],
        "predict": [model, file, "-o", out],
        "fill": [file, "-o", out],
        "unusual": [file],
        "update": [model, more, "--force"],
    }

    @cache
    def write() -> None:
        pl.from_pandas(frame.assign(**{"class": y})).write_csv(file)
        pl.read_csv(file).reverse().write_csv(more)
        run("cluster")

    def run(name: str) -> float:
        code = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
        command = [sys.executable, "-c", code + "import sortal.__main__", *name.split()]
        done = subprocess.run([*command, *lines[name]], capture_output=True, text=True, check=True)
        return megabytes("VmHWM", done.stdout)

    jobs = {f"sortal {name}": lambda name=name: write() or (lambda: run(name)) for name in lines}
    return jobs | {"read_table": lambda: write() or (lambda: sortal.read_table(file))}


def megabytes(field: str, status: str = "") -> float:
    status = status or Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def measured(job: Job) -> tuple[float, float]:
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before, start = megabytes("VmRSS"), perf_counter()
    result = job()
    peak = result if isinstance(result, float) else megabytes("VmHWM") - before
    return perf_counter() - start, peak


def cases(
    n_rows: int, shapes: list[str], forms: list[str]
) -> Iterator[tuple[tuple[str, str, str], Callable[[], Job]]]:
    """Every form on the mixed shape, and every shape through pandas."""
    for shape in shapes:
        if shape == "2,000 columns" and n_rows > 10_000:  # 16 GB before anything is learned
            continue
        frame, y = SHAPES[shape](n_rows)
        for form in forms if shape == "mixed" else ["pandas"]:
            for name, prepare in methods(FORMS[form](frame), y, frame).items():
                yield (name, form, shape), prepare
        if shape == "mixed":
            for name, prepare in commands(frame, y).items():
                yield (name, "file", shape), prepare


def one_dict() -> None:
    X, y = made(8000, 10, 10)
    rows, labels = X.to_dict("records"), y.tolist()
    tree = sortal.Cobweb().partial_fit(rows[:5000])
    classifier = sortal.CobwebClassifier().fit(rows[:5000], labels[:5000])
    rules = sortal.StarClassifier().fit(rows[:5000], labels[:5000])
    clusters = sortal.StarClustering(6).fit(rows[:5000])
    jobs = {
        "Cobweb.partial_fit": lambda i: tree.partial_fit(rows[i]),
        "Cobweb.predict": lambda i: tree.predict(rows[i]),
        "CobwebClassifier.partial_fit": lambda i: classifier.partial_fit(rows[i], [labels[i]]),
        "CobwebClassifier.predict": lambda i: classifier.predict(rows[i]),
        "StarClassifier.predict": lambda i: rules.predict(rows[i]),
        "StarClustering.predict": lambda i: clusters.predict(rows[i]),
    }
    for name, job in jobs.items():
        job(5000)
        start = perf_counter()
        for row in range(5001, 7001):
            job(row)
        print(f"{name}, one dict of 20 columns: {(perf_counter() - start) / 2000 * 1e6:.0f} µs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 1_000_000])
    parser.add_argument("--only", nargs="+", default=[], help="cases that have all these words")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--most", type=float, default=300)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable()
    results, last, warm = [], {}, set()
    for n_rows in options.rows:
        for case, prepare in cases(n_rows, options.shapes, options.forms):
            earlier = last.get(case)
            is_slow = (
                earlier and earlier[0] > 1000 and earlier[1] / earlier[0] * n_rows > options.most
            )
            if is_slow or not all(word in " ".join(case) for word in options.only):
                continue
            try:
                job = prepare()
                if case[0] not in warm:
                    job()  # compiles
                    warm.add(case[0])
                seconds, peak = measured(job)
            except (sortal.SortalError, subprocess.CalledProcessError) as error:
                print(*case, n_rows, "refused:", getattr(error, "stderr", error), file=sys.stderr)
                continue
            growth = seconds / n_rows / (earlier[1] / earlier[0]) if earlier else np.nan
            last[case] = n_rows, seconds
            results.append((*case, n_rows, seconds, seconds / n_rows * 1e6, peak, growth))
            print(*results[-1][:5], file=sys.stderr, flush=True)
    names = ["job", "form", "shape", "rows", "seconds", "µs a row", "MB", "growth"]
    table = pd.DataFrame(results, columns=names).sort_values(["rows", "seconds"], ascending=False)
    print(table.round(3).to_string(index=False))
    one_dict()
