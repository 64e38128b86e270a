"""The same results on one thread, many threads and a cluster, and after a stop."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

import ocdlab
from ocdlab.compute import blocks

EXAMPLES = Path(__file__).parents[2] / "examples"
FIT = ["fit", "trials.csv", "--model", "rescorla-wagner", "--workers", "1"]


def cohort(n):
    return ocdlab.simulate("bandit", n, settings={"trials": 100, "alpha": 0.2}).trials


WORK = {
    "map": lambda **where: ocdlab.fit(cohort(4), "single-trace", "map", **where),
    "hierarchy": lambda **where: ocdlab.fit(
        cohort(4), "single-trace", "hierarchical", settings={"alpha": 0.2, "nu": 0}, **where
    ),
    "own model": lambda **where: ocdlab.fit(
        cohort(4), f"{EXAMPLES}/sticky_rw.py:sticky_rw", **where
    ),
    "study": lambda **where: ocdlab.study(
        {"worlds": 3, "agents": 3, "runs": 32, "steps": 200, "simulations": ["1B"]}, **where
    ),
    "obsession": lambda **where: ocdlab.simulate_obsession(n=200, steps=2000, **where),
    "recover": lambda **where: ocdlab.recover("traces", n=12, trials=110, **where),
    "power": lambda **where: ocdlab.power(
        difference={"nu_neg": -0.2}, n=[10, 20], trials=[110], method="map", quick=True, **where
    ),
}


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with Client(n_workers=2, threads_per_worker=1, set_as_default=False, **loopback) as started:
        yield started


def assert_same(first, second):
    assert first.tables().keys() == second.tables().keys()
    for name, table in first.tables().items():
        pd.testing.assert_frame_equal(table, second.tables()[name], check_exact=True)


@pytest.mark.parametrize("name", WORK)
def test_results_do_not_depend_on_where_they_run(name, client):
    alone = WORK[name](workers=1)
    assert_same(alone, WORK[name](workers=9))  # more than a hierarchy has teams
    assert_same(alone, WORK[name](scheduler=client))


@pytest.mark.parametrize("method", ["map", "posterior"])
def test_a_large_cohort_gets_the_same_from_processes(method, monkeypatch):
    task = f"{EXAMPLES}/orchard.py:orchard"
    trials = ocdlab.simulate(task, 13, model="rescorla-wagner").trials
    alone = ocdlab.fit(trials, "rescorla-wagner", method, task=task, workers=1)
    sent, start = [], blocks.process_pool
    monkeypatch.setattr(blocks, "process_pool", lambda n: sent.append(n) or start(n))
    monkeypatch.setattr(blocks, "MANY_PEOPLE", 13)
    assert_same(alone, ocdlab.fit(trials, "rescorla-wagner", method, task=task, workers=2))
    assert sent


def test_a_worker_that_is_killed_in_mid_run_changes_nothing(client, tmp_path):
    trials, pids = cohort(48), client.run(os.getpid)
    with ThreadPoolExecutor(1) as thread:
        where = {"scheduler": client.scheduler.address, "checkpoint": tmp_path}
        running = thread.submit(ocdlab.fit, trials, "no-trace", **where)
        while not (any(tmp_path.glob("*.npz")) or running.done()):
            time.sleep(0.005)
        busy = next(worker for worker, tasks in client.processing().items() if tasks)
        os.kill(pids[busy], getattr(signal, "SIGKILL", signal.SIGTERM))
        assert_same(running.result(), ocdlab.fit(trials, "no-trace"))


def test_an_address_where_no_scheduler_can_be_is_explained():
    with pytest.raises(ocdlab.InputError, match="No Dask scheduler"):
        WORK["map"](scheduler="nonsense://127.0.0.1:1")


@pytest.fixture(scope="module")
def uninterrupted():
    return ocdlab.fit(cohort(32), "rescorla-wagner").estimates


def assert_goes_on(cli, uninterrupted, monkeypatch):
    assert not Path("ocdlab-fit/report.html").exists()
    found, load = [], blocks._load
    monkeypatch.setattr(blocks, "_load", lambda file: found.append(load(file)) or found[-1])
    assert cli(*FIT).status == 0
    assert any(found) and not all(found)
    saved = pd.read_csv("ocdlab-fit/estimates.csv", converters={"alpha": float})
    assert saved["alpha"].tolist() == uninterrupted["alpha"].tolist()
    assert not Path("ocdlab-fit/.ocdlab-blocks").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_the_same_command_goes_on_after_a_signal(cli, uninterrupted, monkeypatch, name, status):
    cohort(32).to_csv("trials.csv", index=False)
    command = [sys.executable, "-m", "ocdlab", *FIT]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not any(Path().glob("ocdlab-fit/.ocdlab-blocks/[!.]*")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(getattr(signal, name))
    assert process.returncode == status
    assert_goes_on(cli, uninterrupted, monkeypatch)


def test_the_same_command_goes_on_after_a_full_disk(cli, uninterrupted, monkeypatch):
    cohort(32).to_csv("trials.csv", index=False)
    save = blocks.np.savez

    def fill_up(path, **arrays):
        if any(path.parent.iterdir()):
            path.write_bytes(b"PK")
            raise OSError(28, "No space left on device")
        save(path, **arrays)

    with monkeypatch.context() as full:
        full.setattr(blocks.np, "savez", fill_up)
        run = cli(*FIT)
    assert run.status == 1 and "No space left" in run.err
    assert_goes_on(cli, uninterrupted, monkeypatch)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ocdlab.InputError, match=r"pip install \"\.\[cluster\]\""):
        WORK["map"](scheduler="tcp://127.0.0.1:1")
