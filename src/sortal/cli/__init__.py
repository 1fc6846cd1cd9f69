"""The command: arguments, messages and exit codes. Heavy imports wait until a command runs."""

import gc
import os
import sys
from typing import Annotated

import typer

from sortal.cli import cluster, fill, inspect, predict, rules, show, unusual, update
from sortal.cli.terminal import reporting, tell
from sortal.errors import SortalError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    inspect.inspect,
    cluster.cluster,
    rules.rules,
    predict.predict,
    update.update,
    fill.fill,
    unusual.unusual,
    show.show,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def options(version: Annotated[bool, typer.Option("--version", help="Show it.")] = False) -> None:
    """Turn a table into concepts that people can read."""
    if version:
        import sortal

        print(f"sortal {sortal.__version__}")
        raise typer.Exit


def run() -> None:
    """The command as a process of its own."""
    # Collecting while the libraries load, and again at exit, would take a fifth of a short run.
    gc.set_threshold(500_000)
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # an old console or a pipe may lack ≥
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with reporting():
            app(prog_name="sortal")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except SortalError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        tell(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(2)
