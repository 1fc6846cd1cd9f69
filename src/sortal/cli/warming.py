"""On the first run, compile the star search in a second process while this one compiles COBWEB."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sortal import progress


@contextmanager
def alongside() -> Iterator[None]:
    is_due, earlier = (os.cpu_count() or 1) > 1, progress.listener()

    def listen(stage: str, done: int, total: int) -> None:
        nonlocal is_due
        if is_due and stage == progress.COMPILING:
            is_due = False
            command = [sys.executable, "-P", "-m", __name__]
            other = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(other).kill)
        earlier(stage, done, total)

    with ExitStack() as stack, progress.listening(listen):
        yield


if __name__ == "__main__":  # the kernels reach the other process through Numba's cache
    import numpy as np

    from sortal.describe.defining import define
    from sortal.table import learn

    define(learn({"x": [0, 1, 2, 3]}), np.arange(4) < 2, np.ones(4))
