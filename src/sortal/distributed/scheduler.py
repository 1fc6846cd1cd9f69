"""Run the passes over a file on the Dask cluster at an address."""

import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sortal.distributed.partitions import Result, Runner
from sortal.errors import SortalError
from sortal.text import quoted

PATIENCE = 10  # seconds, for the scheduler to answer and for a first worker

# Catching warnings is not safe in threads, and a job uses all of a machine's cores by itself.
_one_job = threading.Lock()


@contextmanager
def connected(address: str) -> Iterator[Runner]:
    try:
        from dask.distributed import Client
    except ImportError:
        raise SortalError("--scheduler needs Dask. Install sortal[dask].") from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SortalError(
            f"No Dask scheduler answers at {quoted(address)}: {error}. Check --scheduler."
        ) from None

    def run(job: Callable[[Any, int], Result], shared: Any, count: int) -> Iterator[Result]:
        # A task, unlike scattered data, is made again if its worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            task = client.submit(_Task, pickle.dumps((job, shared)), pure=False)
        ahead, waiting = 2 * max(len(client.nthreads()), 1), deque[Any]()
        for number in range(count + ahead):  # few results wait, however slowly they are used
            if number < count:
                waiting.append(client.submit(_run, task, number, pure=False))
            if number >= ahead:
                yield _result(waiting.popleft())

    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise SortalError(f"The cluster at {quoted(address)} has no workers.") from None
        yield run


class _Task:
    """Unpacked once on each worker, so that what a model works out serves later batches too."""

    def __init__(self, packed: bytes) -> None:
        self.job, self.shared = pickle.loads(packed)


def _run(task: _Task, number: int) -> tuple[Any, list[Warning | str]]:
    with _one_job, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return task.job(task.shared, number), [warning.message for warning in caught]


def _result(future: Any) -> Any:
    try:
        result, caught = future.result()
    except FileNotFoundError as error:
        raise SortalError(
            f"A worker cannot find {error.filename}. With --scheduler, the table must be a plain "
            "file that every worker sees at that path."
        ) from None
    for warning in caught:
        warnings.warn(warning, stacklevel=1)
    return result
