"""The two daemons under measurement, and ways to measure a process."""
import collections
import contextlib
import ctypes
import json
import math
import os
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

from scene import wait_for

Usage = collections.namedtuple("Usage", "wall cpu mib", defaults=[None])
libc = ctypes.CDLL(None)


def clock():
    """In milliseconds."""
    return time.perf_counter() * 1000


def cpu_time(pid):
    """In milliseconds, of all the threads that a process has had."""
    clock_id = ctypes.c_int()
    assert libc.clock_getcpuclockid(pid, ctypes.byref(clock_id)) == 0
    return time.clock_gettime(clock_id.value) * 1000


def usage_of(scene, *argv, cwd=".", status=(0,), **options):
    """Returns a function that runs a command once, with any more words, and gives its Usage."""
    env = scene.environment(**options)
    program = scene.sh(f"command -v {argv[0]}", **options).stdout.strip()
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]

    def once(*more):
        with contextlib.chdir(scene.ws / cwd):
            began = clock()
            child = os.posix_spawn(program, argv + more, env, file_actions=quiet)
            _, ended, used = os.wait4(child, 0)
            took = clock() - began
        assert os.waitstatus_to_exitcode(ended) in status, f"{argv + more} failed"
        return Usage(took, (used.ru_utime + used.ru_stime) * 1000)
    return once


METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
took, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
print(took * 1000, (used.ru_utime + used.ru_stime) * 1000, used.ru_maxrss / 1024)
sys.exit(status)
"""


def usage_with_memory(scene, *argv, **options):
    """Runs a command from a small process, since its peak memory starts at its parent's."""
    result = scene.run(sys.executable, "-c", METER, *argv, timeout=None, **options)
    return Usage(*map(float, result.stdout.split()))


def timed(scene, *argv, **options):
    """Returns a function that runs a command once, and gives the time that it took."""
    command = usage_of(scene, *argv, **options)
    return lambda: command().wall


def medians(rounds, *measures):
    """Takes the measures in turn, so that all meet the same load. The first round warms up."""
    samples = [[measure() for measure in measures] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*samples[1:])]


def paired_ratio(pairs, first, second):
    """
    Takes two measures side by side, each leading in turn, so that a drift in the machine's speed
    cancels out. Returns their medians, the median of their ratios, and the bounds that have the
    true one between them at least 95 times in 100, whatever the noise is like.
    """
    samples = []
    for number in range(pairs + 1):
        samples.append((first(), second()) if number % 2 else (second(), first())[::-1])
    ratios = sorted(a / b for a, b in samples[1:])
    outside = 0
    while sum(math.comb(pairs, k) for k in range(outside + 2)) <= 0.025 * 2**pairs:
        outside += 1
    return (*map(statistics.median, (*zip(*samples[1:]), ratios)),
            ratios[outside], ratios[-1 - outside])


def status_sum(paths, *fields):
    return sum(int(line.split()[1]) for path in paths for line in path.read_text().splitlines()
               if line.split(":")[0] in fields)


def resident_mib(pid):
    return status_sum([Path(f"/proc/{pid}/status")], "VmRSS") / 1024


def switches(pid):
    return status_sum(Path(f"/proc/{pid}/task").glob("*/status"),
                      "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")


class Hostgate:
    """`hostgate watch`, from its start until it has told systemd that it is ready."""

    def __init__(self, scene):
        address = scene.root / "ready"
        address.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(600)
            manager.bind(str(address))
            began = clock()
            self.daemon = scene.watch("--no-notify", wait=False, env={"NOTIFY_SOCKET": address})
            manager.recv(100)
            self.ready = clock() - began
        self.pid = self.daemon.pid
        assert " polling " not in self.daemon.log, self.daemon.log

    def close(self):
        self.daemon.stop()


class Watchman:
    """watchman, from its start until it has answered a first query, which waits for its crawl."""

    def __init__(self, scene):
        self.root, address = str(scene.ws), scene.root / "watchman"
        address.unlink(missing_ok=True)
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(600)
        began = clock()
        self.process = scene.spawn(
            "watchman", "--foreground", "--no-save-state", f"--sockname={address}",
            f"--logfile={address}.log", f"--pidfile={address}.pid", f"--statefile={address}.state",
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for(lambda: self.socket.connect_ex(str(address)) == 0, "watchman's socket")
        self.answers = self.socket.makefile()
        self.ask("watch", self.root)
        self.ask("query", self.root, {"expression": ["false"], "sync_timeout": 600_000})
        self.ready, self.pid = clock() - began, self.process.pid

    def ask(self, *request):
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        return self.hear()

    def hear(self):
        answer = json.loads(self.answers.readline())
        assert "error" not in answer, answer
        return answer

    def close(self):
        self.answers.close()
        self.socket.close()
        self.process.kill()
        self.process.wait()
