"""Simulates the training loop of docs/guide.md, as Kineto records it. Times are microseconds.

A step fetches a batch, copies it to the device, runs three kernels and waits for the loss.
"""

from pathlib import Path

from support.traces import host, kernel, launch, save, step

STEPS = 6
FETCH = "enumerate(DataLoader)#_{}DataLoaderIter.__next__"
WORK = [
    ("aten::copy_", "Memcpy HtoD (Pinned -> Device)", "gpu_memcpy", 150),
    ("aten::addmm", "ampere_sgemm_128x64_tn", "kernel", 3000),
    ("aten::gelu", "gelu_kernel", "kernel", 600),
    ("aten::mm", "ampere_sgemm_64x64_nt", "kernel", 6000),
]


def training_loop(loader, fetch_time):
    events, now = [], 0
    for number in range(STEPS):
        start = now
        events.append(host(FETCH.format(loader), now, fetch_time, "user_annotation"))
        now += fetch_time
        device_free = now
        for operator, name, category, time in WORK:
            link = len(events)
            begin = max(device_free, now + 20)
            call = launch(link, now + 5, 10)
            if category == "gpu_memcpy":
                call["name"] = "cudaMemcpyAsync"
            events += [host(operator, now, 30), call, kernel(name, begin, time, link, category)]
            device_free = begin + time
            now += 30
        events.append(host("cudaStreamSynchronize", now, device_free - now, "cuda_runtime"))
        now = device_free
        events.append(step(number, start, now - start))
    return events


def write_loader_example(folder):
    save(training_loop("SingleProcess", 8000), Path(folder, "slow.json"))
    save(training_loop("MultiProcessing", 60), Path(folder, "fixed.json"))
