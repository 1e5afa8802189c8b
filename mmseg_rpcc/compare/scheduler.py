"""Runs jobs in processes of their own, as many at a time as there are slots."""

from __future__ import annotations

import os
import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Callable, Iterable, Sequence

import torch

from ..errors import UsageError
from .jobs import Job

LOG = 'log.txt'
_WORKER = 'from mmseg_rpcc.apis.compared_run import run_job; run_job()'


def slots_for(gpus: Sequence[str] | None, jobs: int) -> list[dict[str, str]]:
    """Return the environment of each slot: ``jobs`` for each GPU, or on the CPU."""
    if jobs < 1:
        raise UsageError(f'jobs is at least 1; got {jobs}')
    visible = os.getenv('CUDA_VISIBLE_DEVICES')
    present = [str(index) for index in range(torch.cuda.device_count())]
    for gpu in gpus or ():
        if str(gpu) not in present:
            raise UsageError(f'there is no GPU {gpu}: this process sees {len(present)}')
    # Numbers count the visible GPUs, as they do in torch.
    names = visible.split(',') if visible else present
    devices = [names[int(gpu)] for gpu in (present if gpus is None else gpus)] or ['']
    threads = max(torch.get_num_threads() // (jobs * len(devices)), 1)
    return [
        dict(CUDA_VISIBLE_DEVICES=device, OMP_NUM_THREADS=str(threads))
        for _ in range(jobs)
        for device in devices
    ]


def outstanding(tests: Iterable[Job]) -> list[Job]:
    """Return what the unfinished tests need, each job after its parent."""
    needed: dict[Job, None] = {}

    def need(job: Job) -> None:
        if job.parent is not None and job.parent.checkpoint() is None:
            need(job.parent)
        needed[job] = None

    for test in tests:
        if test.result() is None:
            need(test)
    return list(needed)


def run_all(
    jobs: list[Job], slots: list[dict[str, str]], report: Callable[[Job, str | None], None]
) -> dict[Job, str]:
    """Run the jobs, calling ``report(job, failure)`` after each. Returns why any failed."""
    waiting, free = list(jobs), list(slots)
    running: dict[Future, tuple[Job, dict[str, str]]] = {}
    failures: dict[Job, str] = {}
    with ThreadPoolExecutor(len(slots)) as pool:
        while waiting or running:
            for job in list(waiting):
                unfinished = [*waiting, *(each for each, _ in running.values())]
                if job.parent in failures:
                    waiting.remove(job)
                    failures[job] = failures[job.parent]
                    report(job, failures[job])
                elif free and job.parent not in unfinished:
                    waiting.remove(job)
                    slot = free.pop(0)
                    running[pool.submit(_run, job, slot)] = job, slot
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, slot = running.pop(future)
                free.append(slot)
                if future.result() is not None:
                    failures[job] = future.result()
                report(job, future.result())
    return failures


def _run(job: Job, slot: dict[str, str]) -> str | None:
    job.folder.mkdir(parents=True, exist_ok=True)
    config = job.folder / 'config.py'
    if job.parent is not None:
        job.cfg.load_from = str(job.parent.checkpoint())
    job.cfg.dump(config)
    with open(job.folder / LOG, 'ab') as log:
        command = [sys.executable, '-c', _WORKER, job.kind, str(config)]
        done = subprocess.run(command, env={**os.environ, **slot}, stdout=log, stderr=log)
    if done.returncode == 0:
        return None
    return f'{_last_line(job.folder / LOG, done.returncode)} (see {job.folder / LOG})'


def _last_line(log: Path, status: int) -> str:
    lines = log.read_text(errors='replace').strip().splitlines()
    return lines[-1] if status > 0 and lines else f'killed by signal {-status}'
