import subprocess
import sys

from support import PENGUINS

JOBS = """
import contextlib, sys
from sortal.cli import app

file = sys.argv[1]
for line in (
    ["cluster", file, "--save", "m", "--report", "page.html"],
    ["rules", file, "--target", "species", "--cv", "2"],
    ["fill", file, "--model", "m"],
    ["show", "m"],
):
    app(line, standalone_mode=False)
print("sklearn" in sys.modules)
"""


def test_the_commands_do_without_scikit_learn(tmp_path):
    command = [sys.executable, "-c", JOBS, PENGUINS]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert run.stdout.endswith("\nFalse\n")
