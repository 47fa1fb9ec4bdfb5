"""Real processes: many cases, kills and a cluster."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from pydicom import uid
from support import cine, table, write_dicom

from angiometry import analyze_cohort
from angiometry.cohort.workers import Crashed, Processes

KINDS = ["ok", "ok", "failed", "skipped", "ok", "review", "failed", "skipped", "copy", "failed"]


def mixed_inputs(folder, count):
    """Every file has the same name. Returns each one's status."""
    expected = {}
    for number in range(count):
        kind, file = KINDS[number % len(KINDS)], folder / f"p{number}/IM1.dcm"
        frames = cine(number // 10 % 3)[4:5].copy() if kind != "review" else cine()[:1].copy()
        frames[0, 128, 120:122] = divmod(number - 8 * (kind == "copy"), 256)
        tags = {"SOPClassUID": uid.MRImageStorage, "Modality": "MR"} if kind == "skipped" else {}
        write_dicom(file, frames, PatientID=f"ID{number // 4}", **tags)
        if kind == "failed":
            file.write_bytes(file.read_bytes()[: 200 + 97 * number])
        expected[f"p{number}_IM1"] = kind.replace("copy", "skipped")
    return expected


def start(source, out):
    command = [sys.executable, "-m", "angiometry", "analyze", source, "-o", out, "--workers", "2"]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def results_in(out):
    return len(list(out.glob("[!.]*/result.json")))


def peak_memory(call):
    peak = 0
    while call.poll() is None:
        try:
            peak = max(peak, sum(one.memory_info().rss for one in (call, *call.children())))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    return peak


def test_500_mixed_inputs_in_flat_memory_and_again_after_a_kill(tmp_path, out):
    expected = mixed_inputs(tmp_path / "in", 500)
    mixed_inputs(tmp_path / "few", 50)
    few = peak_memory(start(tmp_path / "few", tmp_path / "few out"))
    many = peak_memory(call := start(tmp_path / "in", out))
    assert call.returncode == 1
    assert {case: row["status"] for case, row in table(out).items()} == expected
    assert many < 1.15 * few

    call = start(tmp_path / "in", again := tmp_path / "again")
    wait_until(lambda: results_in(again) > 80)
    workers = call.children()
    call.kill()
    wait_until(lambda: not any(one.is_running() and one.status() != "zombie" for one in workers))
    assert results_in(again) < 200
    start(tmp_path / "in", again).wait()
    assert (again / "cohort.csv").read_bytes() == (out / "cohort.csv").read_bytes()
    assert not list(again.rglob("*partial*"))


def test_ctrl_c_leaves_a_table_that_says_what_is_missing(tmp_path, out):
    mixed_inputs(tmp_path / "in", 100)
    # A test run in the background hands on its own deafness to Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    call = start(tmp_path / "in", out)
    signal.signal(signal.SIGINT, before)
    wait_until(lambda: results_in(out) > 2)
    call.send_signal(signal.SIGINT)
    assert call.wait() != 0
    assert len(table(out)) == 100
    assert "resumes" in table(out)["p99_IM1"]["reason"]


def test_work_that_kills_its_process_costs_one_item():
    def work(number):
        return os.kill(os.getpid(), signal.SIGKILL) if number == 3 else number**2

    workers = Processes(2)
    try:
        results = dict(workers.map(work, range(8)))
    finally:
        workers.close()
    assert isinstance(results.pop(3), Crashed)
    assert results == {number: number**2 for number in range(8) if number != 3}


def test_a_dask_cluster_gives_the_local_table_though_a_worker_is_killed(tmp_path, out, in_process):
    from distributed import LocalCluster

    mixed_inputs(tmp_path / "in", 40)
    analyze_cohort(tmp_path / "in", local := tmp_path / "local")
    with LocalCluster(
        n_workers=0, host="127.0.0.1", scheduler_port=0, dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
        ]
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", tmp_path]
        workers = [subprocess.Popen(command + options, stderr=subprocess.DEVNULL) for _ in range(2)]
        with ThreadPoolExecutor(1) as thread:
            try:
                cluster.wait_for_workers(2, timeout=120)
                call = thread.submit(analyze_cohort, tmp_path / "in", out, scheduler=address)
                wait_until(lambda: results_in(out) > 3 or call.done())
                workers[0].kill()
                call.result(timeout=240)
            finally:
                for worker in workers:
                    worker.kill()
                    worker.wait()
    assert (out / "cohort.csv").read_bytes() == (local / "cohort.csv").read_bytes()
