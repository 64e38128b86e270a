"""Worker processes, for blocks that are mostly Python. They stay from one call to the next."""

import os
import threading
import time
from concurrent.futures import Executor

_IDLE_SECONDS = 300  # after which they end
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
_pools: set[Executor] = set()


def process_pool(workers: int) -> Executor:
    from loky import get_reusable_executor

    pool = get_reusable_executor(
        workers, timeout=_IDLE_SECONDS, initializer=_end_with_parent, env=_ONE_THREAD
    )
    _pools.add(pool)
    return pool


def end_processes() -> None:
    """Give back their memory now."""
    while _pools:
        _pools.pop().shutdown(wait=False)


def _end_with_parent() -> None:
    """A worker would otherwise outlive a program that was killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
