import sys
from typing import NamedTuple

import pytest

from sortal.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def sortal_command(monkeypatch, capsys, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sortal", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
