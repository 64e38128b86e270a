"""Worker processes, for blocks that are mostly Python. They stay from one call to the next."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ocdlab.core.arrays import Arrays

Job = TypeVar("Job")
_started = threading.Event()


def in_processes(
    work: Callable[[Job], Arrays], jobs: Iterable[Job], workers: int
) -> Iterator[Arrays]:
    """The results, in the jobs' order."""
    from joblib import Parallel, delayed

    _started.set()
    run = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)
    return run(delayed(_in_worker)(os.getpid(), work, job) for job in jobs)


def end_processes() -> None:
    """Give back their memory now, and not after five idle minutes."""
    if _started.is_set():
        from joblib.externals.loky import get_reusable_executor

        _started.clear()
        get_reusable_executor(reuse=True).shutdown(wait=False)


def _in_worker(sender: int, work: Callable[[Job], Arrays], job: Job) -> Arrays:
    if os.getpid() != sender:  # joblib may run a job in place
        _end_with_parent()
    return work(job)


@functools.cache
def _end_with_parent() -> None:
    """A worker would otherwise outlive a program that was killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
