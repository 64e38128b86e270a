"""Long work as a list of blocks, run here or on a Dask cluster, and resumed after a stop."""

import contextlib
import math
import os
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import numpy as np
from rich.console import Console
from rich.progress import Progress

from ocdlab.compute.cluster import connected
from ocdlab.compute.fingerprint import fingerprint
from ocdlab.compute.processes import process_pool
from ocdlab.core.arrays import Arrays
from ocdlab.core.errors import require_count
from ocdlab.core.files import whole_file

Job = TypeVar("Job")
MANY_PEOPLE = 150
_PEOPLE_PER_PROCESS = 12  # at least, as each takes 200 MB
_QUEUED_AT_MOST = 2000  # keeps memory flat, and still fills a large cluster


class Compute(TypedDict, total=False):
    """Where long work runs. These keywords never change a result.

    workers: cores to use on this machine; all by default.
    scheduler: a Dask scheduler's address, or a Dask client, to use in their place.
    checkpoint: a folder in which finished blocks are kept, and from which they are resumed.
    """

    workers: int | None
    scheduler: Any
    checkpoint: str | Path | None


@dataclass(frozen=True)
class Runner:
    """Runs blocks; made by `Runner(**compute)`. On this machine it uses threads or `processes`."""

    workers: int | None = None
    scheduler: Any = None
    checkpoint: str | Path | None = None
    processes: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None:
            require_count("workers", self.workers, 1, 4096)

    @property
    def threads(self) -> int:
        """How many a block's machine has for this work. A cluster's worker counts as one."""
        return (self.workers or usable_cores()) if self.scheduler is None else 1

    def for_python(self, n_people: int) -> "Runner | None":
        """For work that is mostly Python, which only one thread of a process can run at a time.

        None if there are too few people to repay the start of more processes.
        """
        if n_people < MANY_PEOPLE:
            return None
        workers = min(self.threads, math.ceil(n_people / _PEOPLE_PER_PROCESS))
        return replace(self, workers=workers, processes=True)

    def map(
        self, work: Callable[[Job], Arrays], jobs: Sequence[Job], label: str = ""
    ) -> list[Arrays]:
        """`[work(job) for job in jobs]`, with a progress bar if there is a label.

        `work` is an importable function or a partial of one, depends on its arguments alone (seeds
        are among them), and returns plain arrays of numbers or text.
        """
        files = self._block_files(work, jobs)
        results = {index: found for index, file in enumerate(files) if (found := _load(file))}
        waiting = [index for index in range(len(jobs)) if index not in results]
        console = Console(stderr=True)
        hidden = not (label and console.is_terminal)
        with Progress(console=console, transient=True, disable=hidden) as bar:
            row = bar.add_task(label, total=len(jobs), completed=len(results))
            with contextlib.closing(self._finished(work, jobs, waiting)) as finished:
                for index, result in finished:
                    # Sums depend on the layout in memory, which a trip to a cluster changes.
                    results[index] = {n: np.asarray(a, order="C") for n, a in result.items()}
                    if files:
                        with whole_file(files[index]) as partial:
                            np.savez(partial, **results[index])  # type: ignore[arg-type]
                    bar.advance(row)
        return [results[index] for index in range(len(jobs))]

    def _block_files(self, work: Callable[[Job], Arrays], jobs: Sequence[Job]) -> list[Path]:
        """Named by content, so a block from other settings, data or code is never picked up."""
        if self.checkpoint is None:
            return []
        stage = fingerprint(work)
        folder = Path(self.checkpoint).expanduser()
        return [folder / f"{fingerprint((stage, job))}.npz" for job in jobs]

    def _finished(
        self, work: Callable[[Job], Arrays], jobs: Sequence[Job], waiting: list[int]
    ) -> Any:
        """Yield (index, result) as blocks end."""
        if self.scheduler is None and (self.threads == 1 or len(waiting) <= 1):
            yield from ((index, work(jobs[index])) for index in waiting)
            return
        queue = deque(waiting)
        running: dict[Future[Arrays], tuple[int, Executor]] = {}
        with self._slots() as (free, check):
            try:
                while queue or running:
                    while queue and free:
                        index = queue.popleft()
                        executor = free.pop()
                        running[executor.submit(work, jobs[index])] = index, executor
                    # The timeout lets Ctrl-C through on Windows.
                    done = wait(running, timeout=1, return_when=FIRST_COMPLETED).done
                    if not done:
                        check()
                    for future in done:
                        index, executor = running.pop(future)
                        free.append(executor)
                        yield index, future.result()
            finally:
                for future in running:
                    future.cancel()

    @contextlib.contextmanager
    def _slots(self) -> Iterator[tuple[list[Executor], Callable[[], None]]]:
        """Executors, each as often as it may hold a block, and a check for when they stall."""
        if self.scheduler is not None:
            with connected(self.scheduler) as cluster:
                yield [cluster.executor] * _QUEUED_AT_MOST, cluster.check
        elif self.processes:
            others = self.threads - 1
            with ThreadPoolExecutor(1) as here:
                yield [*[process_pool(others)] * (2 * others), here], lambda: None
        else:
            with ThreadPoolExecutor(self.threads) as pool:
                yield [pool] * (4 * self.threads), lambda: None


SERIAL = Runner(workers=1)  # for work that already runs inside a block


def usable_cores() -> int:
    """On a cluster node, only the cores that the job was given."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_blocks(items: Any, size: int) -> list[Any]:
    """Consecutive slices of a sequence or an array."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def joined(blocks: Sequence[Arrays]) -> Arrays:
    """Blocks' arrays end to end, name by name."""
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _load(file: Path) -> Arrays | None:
    try:
        with file.open("rb") as stream:
            return dict(np.load(stream))
    except (OSError, EOFError, ValueError, zipfile.BadZipFile):  # absent, or cut by a power loss
        return None
