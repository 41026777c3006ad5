"""Simulates a data-parallel job, a Kineto trace a rank. Times are microseconds.

In each step a rank loads a batch, copies it, and runs its layers. Each layer ends in an all-reduce,
which ends on all ranks when the last has arrived.
"""

import random
from pathlib import Path

from support.traces import host, kernel, launch, save, step

USUAL = {"load batch": 300, "Memcpy HtoD": 100, "gemm": 1000, "softmax": 200}
TRANSFER = 150
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"


def simulate(ranks, slow=None, steps=3, layers=2, noise=0.0, seed=1):
    """Yields each rank's events. `slow` maps a rank to factors for some of its names."""
    slow = slow or {}

    def work_of(rank):
        """For each all-reduce, the names and times of what comes before it."""
        rng = random.Random(seed * 1_000_003 + rank)
        factors = slow.get(rank, {})
        for index in range(steps * layers):
            names = list(USUAL)[2 if index % layers else 0 :]
            yield [
                (name, round(USUAL[name] * factors.get(name, 1) * rng.gauss(1, noise)))
                for name in names
            ]

    lengths = [0] * (steps * layers)
    for rank in range(ranks):
        for index, work in enumerate(work_of(rank)):
            lengths[index] = max(lengths[index], sum(time for _, time in work) + TRANSFER)
    for rank in range(ranks):
        yield events_of(work_of(rank), lengths, layers)


def events_of(rounds, lengths, layers):
    events, now = [], 0
    for index, (work, length) in enumerate(zip(rounds, lengths, strict=True)):
        if index % layers == 0:
            events.append(step(index // layers, now, sum(lengths[index : index + layers])))
        for name, time in [*work, (ALL_REDUCE, length - sum(time for _, time in work))]:
            if name == "load batch":
                events.append(host(name, now, time, "user_annotation"))
            else:
                link = len(events)
                category = "gpu_memcpy" if name.startswith("Memcpy") else "kernel"
                events += [launch(link, now), kernel(name, now, time, link, category)]
            now += time
    return events


def save_job(folder, ranks, **options):
    for rank, events in enumerate(simulate(ranks, **options)):
        save(events, Path(folder, f"rank{rank}.json"), distributedInfo={"rank": rank})
    return folder
