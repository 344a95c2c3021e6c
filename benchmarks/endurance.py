"""What a site does to a service: swaps under load, killed training, oversized input and months
of requests. Name the trials to run, or none for all. Needs wrk; `full_disk` needs root."""

import json
import random
import resource
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
from harness import GROUTWALL, as_csv, as_json, as_rows
from large_inputs import BATCH, SINGLE, largest, long_texts, oversized

from service.api.examples import STRENGTH
from service.core import limits
from service.tasks import open_store

TRIALS = harness.HERE.parent / "examples/trial_mixes.csv"


def train(models, seed):
    command = [GROUTWALL, "train", "strength", TRIALS, "--models", models, "--seed", str(seed)]
    command.append("--activate")
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def is_whole(models):
    verify = [GROUTWALL, "models", "verify", "--models", models]
    return subprocess.run(verify, capture_output=True).returncode == 0


def swaps(scratch):
    store, body = open_store(scratch), as_json(STRENGTH)
    ids = [store.active_id("strength")]
    train(scratch, 0).wait()
    ids.append(store.active_id("strength"))
    command = [GROUTWALL, "serve", "--models", scratch, "--workers", "2", "--port"]
    with harness.running(lambda port: [*command, port]) as server:
        server.first_answer(SINGLE, body)
        truth = {server.call(f"{SINGLE}?model={i}", body)[1]: i for i in ids}
        seen, latest, delays, done = Counter(), [], [], False

        def call():
            while not done:
                try:
                    latest.append(truth.get(server.call(SINGLE, body)[1], "wrong"))
                except OSError:
                    latest.append("lost")

        with ThreadPoolExecutor(8) as callers:
            for _ in range(8):
                callers.submit(call)
            for swap in range(50):
                started, wanted = time.perf_counter(), ids[swap % 2]
                store.use(wanted)
                while latest[-200:] != [wanted] * 200 and time.perf_counter() - started < 10:
                    time.sleep(0.02)
                delays.append(time.perf_counter() - started)
            done = True
        seen.update(latest)
    print(
        f"50 swaps, two workers: {seen.total():,} requests, {seen['lost']} lost, "
        f"{seen['wrong']} not the named model's answer; slowest swap {max(delays):.1f} s"
    )


def kills(scratch):
    started = time.perf_counter()
    train(scratch, 0).wait()
    seconds, moments, whole = time.perf_counter() - started, random.Random(0), 0
    for seed in range(1, 31):
        process = train(scratch, seed)
        if seed <= 20:
            time.sleep(moments.uniform(0, seconds))
        else:  # writing takes milliseconds, so aim at it
            while process.poll() is None and not any(scratch.glob(".staging/strength-*")):
                pass
        process.kill()
        process.wait()
        whole += is_whole(scratch)
    print(f"Training killed at 20 random moments and 10 times while writing: whole {whole} times")
    statuses = [process.wait() for process in (train(scratch, 98), train(scratch, 99))]
    print(f"Training twice at once: exit {statuses}, whole: {is_whole(scratch)}")


def full_disk(scratch):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", scratch], check=True)
    try:
        train(scratch, 0).wait()
        before, outcomes = open_store(scratch).active_id("strength"), []
        for spare in (0, 8_000, 100_000):
            with suppress(OSError):
                (scratch / "filler").write_bytes(bytes(5 * limits.MIB))
            with (scratch / "filler").open("r+b") as filler:
                filler.truncate(filler.seek(0, 2) - spare)
            status = train(scratch, 1).wait()
            kept = open_store(scratch).active_id("strength") == before
            outcomes.append((status, is_whole(scratch) and kept))
        print(f"Full disk, (exit, whole with the old model active): {outcomes}")
    finally:
        subprocess.run(["umount", scratch], check=True)


def refusal(server, path, body):
    """The status and its delay. The reply is read while the body is still being sent."""
    is_json = isinstance(body, str)
    body = body.encode() if is_json else body
    whole = isinstance(body, bytes)
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\n"
        + "Content-Type: application/json\r\n" * is_json
    )
    head += f"Content-Length: {len(body)}" if whole else "Transfer-Encoding: chunked"
    parts = [body] if whole else (b"%x\r\n%s\r\n" % (len(part), part) for part in body)
    with (
        ThreadPoolExecutor(1) as sender,
        socket.create_connection(("127.0.0.1", server.port)) as link,
    ):
        started = time.perf_counter()
        link.sendall(f"{head}\r\n\r\n".encode())
        sender.submit(lambda: [link.sendall(part) for part in parts])
        status = link.recv(12)[-3:].decode()
        seconds = time.perf_counter() - started
        link.shutdown(socket.SHUT_RDWR)
    return status, f"{seconds:.2f}"


def limits_under_a_cap(scratch):
    with harness.groutwall(scratch) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (2**30, 2**30))
        server.first_answer("/health/ready")
        rows = [[name, *refusal(server, path, body)] for name, path, body in oversized()]
        large = harness.mixes(100_000, 1)
        for name, body in (("rows", as_json({"rows": as_rows(large)})), ("CSV", as_csv(large))):
            rows.append([f"(100,000 {name}, allowed)", *refusal(server, BATCH, body)])
    harness.print_table(["Ten times the limit, 1 GB cap", "Status", "Seconds"], rows)


def stalls(scratch):
    large = harness.mixes(100_000, 1)
    bodies = [as_json({"rows": as_rows(large)}), as_json({"columns": large}), as_csv(large)]
    with harness.groutwall(scratch) as server, ThreadPoolExecutor(6) as callers:
        server.first_answer("/health/ready")
        batches = [callers.submit(server.call, BATCH, body, "text/plain") for body in bodies * 2]
        waits = []
        while not all(batch.done() for batch in batches):
            started = time.perf_counter()
            assert server.call(SINGLE, as_json(STRENGTH))[0] == 200
            waits.append(1000 * (time.perf_counter() - started))
    assert all(batch.result()[0] == 200 for batch in batches)
    print(
        f"One prediction during six 100,000-row batches: median "
        f"{sorted(waits)[len(waits) // 2]:.0f} ms, slowest {max(waits):.0f} ms"
    )


def slowest_probe(server, calls):
    """In seconds, until all of these calls have been answered."""
    slowest = 0
    while not all(call.done() for call in calls):
        started = time.perf_counter()
        assert server.call("/health/ready")[0] == 200
        slowest = max(slowest, time.perf_counter() - started)
        wait(calls, 0.005)
    return slowest


def probes(scratch):
    with harness.groutwall(scratch) as server, ThreadPoolExecutor(1) as caller:
        server.first_answer("/health/ready")
        for length in (150, 2_000, 100_000, 5_000_000):
            waits = []
            for path, body in long_texts(length):
                call = caller.submit(server.call, path, body, "text/csv")
                waits.append(slowest_probe(server, [call]))
                assert call.result()[0] < 500
            print(
                f"{len(waits)} sheets with a text of {length:,}: slowest probe {max(waits):.2f} s"
            )


def memory(scratch):
    rows = as_rows(harness.mixes(2000, 1))
    bodies = [json.dumps(STRENGTH | row if n % 4 else row) for n, row in enumerate(rows)]
    with harness.groutwall(scratch) as server:
        server.first_answer("/health/ready")
        total, marks = 0, []
        while total < 1_000_000:
            total += server.load(SINGLE, bodies, 8)["requests"]
            marks.append(f"{server.resident_mb():.1f} MB at {total:,}")
    print(f"Resident memory: {'; '.join(marks)}")


def peaks(scratch):
    """Each in a new worker, on a model with factors and properties; then eight of the worst."""
    harness.train(scratch, harness.programme())
    harness.print_table(
        ["200,000 rows", "Status", "Peak memory, MB", "Slowest probe, s"], each_peak(scratch)
    )


def each_peak(scratch):
    worst_mb = 0
    for name, path, make in largest(open_store(scratch).active("strength")):
        body = make()
        (status,), mb, probe = peak(scratch, path, body, 1)
        yield name, status, f"{mb:.0f}", f"{probe:.2f}"
        if mb > worst_mb:
            worst_mb, worst = mb, (name, path, body)
    statuses, mb, probe = peak(scratch, *worst[1:], limits.MAX_HEAVY_JOBS)
    yield f"Eight at once: {worst[0]}", dict(Counter(statuses)), f"{mb:.0f}", f"{probe:.2f}"


def peak(models, path, body, callers):
    def status():
        with suppress(ConnectionError):
            return server.call(path, body, "application/octet-stream")[0]
        return "closed"

    with harness.groutwall(models) as server, ThreadPoolExecutor(callers) as pool:
        server.first_answer("/health/ready")
        calls = [pool.submit(status) for _ in range(callers)]
        probe = slowest_probe(server, calls)
        return [call.result() for call in calls], server.resident_mb("VmHWM"), probe


def during_training(scratch):
    """The job inherits the server's one core, which is the hardest case."""
    bodies = list(map(as_json, as_rows(harness.mixes(2000, 1))))
    with harness.groutwall(scratch) as server:
        server.first_answer(SINGLE, bodies[0])
        before = server.load(SINGLE, bodies, 2, connections=1)["p99_ms"]
        job = json.loads(server.call("/models/train/strength", harness.programme(), "text/csv")[1])
        during = server.load(SINGLE, bodies, 8, connections=1)["p99_ms"]
        assert json.loads(server.call(job["url"])[1])["status"] == "running"
    print(f"One caller's p99: {before:.1f} ms alone, and {during:.1f} ms during training")


if __name__ == "__main__":
    trials = [swaps, kills, full_disk, limits_under_a_cap]
    trials += [stalls, probes, memory, peaks, during_training]
    known = {trial.__name__: trial for trial in trials}
    for name in sys.argv[1:] or known:
        with TemporaryDirectory() as folder:
            known[name](Path(folder))
