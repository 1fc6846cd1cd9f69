import os
import subprocess
import sys

CALLER = """
from callee import amount
from sortal.compiled import kernel

@kernel
def answer():
    return amount()

print(answer(), sum(answer.stats.cache_hits.values()))
"""
CALLEE = """
from sortal.compiled import helper

@helper
def amount():
    return {}
"""


def run(folder, amount, **environment):
    """The kernel's answer, and whether it came from the cache."""
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(amount))
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | environment
    command = [sys.executable, "-B", folder / "caller.py"]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout.split()


def test_a_changed_callee_is_not_served_from_a_warm_cache(tmp_path):
    assert [run(tmp_path, n) for n in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_kernels_run_without_a_writable_cache(tmp_path):
    blocked = tmp_path / "__pycache__"  # a file in the way stops even root
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked))
    assert [run(tmp_path, 1, **homes) for _ in range(2)] == [["1", "0"]] * 2
