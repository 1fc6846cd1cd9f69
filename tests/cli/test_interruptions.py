"""Whatever stops a command while it writes, the old model and the old output stay whole."""

import signal
import subprocess
import sys

import pytest
from support import PENGUINS

import sortal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and rlimits")

# The command, with a limit on the size of files. A write past it fails as on a full disk, or the
# process gets a signal in the middle of that write.
LIMITED = """
import os, resource, signal, sys
from sortal.cli import main
from sortal.files import batches, pieces

batches.LARGE_ROWS, pieces.PIECE_ROWS = 100, 100
if stop := int(sys.argv.pop(1)):
    def once(*_):
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        os.kill(os.getpid(), stop)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGXFSZ, once)
resource.setrlimit(resource.RLIMIT_FSIZE, (6000, resource.RLIM_INFINITY))
main()
"""


@pytest.mark.parametrize(
    ("stop", "code"), [("full", 2), ("SIGINT", 130), ("SIGKILL", -9)], ids=lambda x: str(x)
)
@pytest.mark.parametrize("output", [None, "out.csv", "out.parquet"])
def test_old_files_stay_whole(sortal_command, tmp_path, stop, code, output):
    sortal.save(sortal.Cobweb(3).fit(sortal.read_table(PENGUINS)[::2]), "m")
    command = ["predict", "m", PENGUINS, "-o", output] if output else ["update", "m", PENGUINS]
    sortal_command(*command)  # writes the old file, and compiles what the limit would not let
    old = {path: path.read_bytes() for path in tmp_path.iterdir() if path.name[0] != "."}
    command = [str(int(getattr(signal, stop, 0))), *command, *["--force"] * (not output)]
    run = subprocess.run([sys.executable, "-Bc", LIMITED, *command], capture_output=True, text=True)
    assert run.returncode == code, run.stderr
    assert "Traceback" not in run.stderr
    assert {path: path.read_bytes() for path in old} == old
    assert bool(list(tmp_path.glob(".sortal-*"))) == (stop == "SIGKILL")
    if stop == "full":
        assert f"Error: {output or 'm'}: " in run.stderr
    assert sortal_command("update", "m", PENGUINS, "--force").code == 0  # no lock is left held
