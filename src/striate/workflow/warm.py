"""Starts a job's script as a fork of a warm process, which has already made the script's imports.

Snakemake asks the warm process, which forks a watcher, which forks the job and reports how it
ended. They talk over socket pairs, which have no address that another program could reach.
multiprocessing's forkserver would not do: it has one list of imports and one number of threads.
"""

import ast
import atexit
import gc
import json
import mmap
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from importlib import import_module
from itertools import compress
from multiprocessing.context import ForkProcess
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

# Slow imports that scripts make only when they need them. Once one job has, the later ones gain.
# None may start CUDA or import the Hugging Face hub, which reads HF_HUB_OFFLINE only then.
LATE_IMPORTS = (
    "striate.extraction.networks",
    "torchvision",
    "sklearn.model_selection",
    "numba.np.arraymath",
)

# One for each number of threads, which torch and BLAS read when they are imported.
warm_processes: dict[str, tuple[subprocess.Popen[bytes], socket.socket]] = {}
lock = threading.Lock()


def run(
    script: str, environment: dict[str, str], measure: Callable[[int], AbstractContextManager[Any]]
) -> None:
    """As `python script`. The job runs within `measure`, which is given its process id."""
    ours, theirs = socket.socketpair()
    with lock, theirs:
        socket.send_fds(requests_to(environment), [os.fsencode(script)], [theirs.fileno()])
    status = b""  # if Ctrl-C stops the warm process or the watcher
    with ours, ours.makefile("rb") as answers:
        if pid := answers.readline():
            with measure(int(pid)):
                ours.sendall(json.dumps(environment).encode() + b"\n")
                status = answers.readline()
    if code := int(status or 1):
        raise subprocess.CalledProcessError(code, f"{sys.executable} {script}")


def requests_to(environment: dict[str, str]) -> socket.socket:
    """The socket of the warm process for this environment, which is started if need be."""
    threads = environment["OMP_NUM_THREADS"]
    if threads not in warm_processes or warm_processes[threads][0].poll() is not None:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            # With -P, no file in the user's folder can stand in for a library.
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            process = subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])
        warm_processes[threads] = process, ours
    return warm_processes[threads][1]


@atexit.register
def stop() -> None:
    for process, requests in warm_processes.values():
        requests.close()
        process.wait()


def serve(requests: socket.socket) -> None:
    """The warm process. It lasts until Snakemake ends."""
    wanted = mmap.mmap(-1, len(LATE_IMPORTS))  # a flag for each, which the jobs set
    while (request := socket.recv_fds(requests, 4096, 1))[0]:
        script = os.fsdecode(request[0])
        with suppress(Exception):  # the job will meet the same error, and fail alone
            make_imports(script, wanted)
        with socket.socket(fileno=request[1][0]) as connection:
            ForkProcess(target=watch, args=(requests, connection, script, wanted)).start()


def make_imports(script: str, wanted: mmap.mmap) -> None:
    """Those at the script's top, torch and the late ones that are wanted: never a user's file."""
    statements = ast.parse(Path(script).read_bytes()).body
    imports: list[ast.stmt] = [x for x in statements if isinstance(x, ast.Import | ast.ImportFrom)]
    exec(compile(ast.Module(imports, []), script, "exec"), {})
    for name in ("torch", *compress(LATE_IMPORTS, wanted[:])):
        import_module(name)
    gc.freeze()  # or each job's search for garbage would copy the memory that it shares


def watch(requests: socket.socket, connection: socket.socket, *arguments: Any) -> None:
    """Tells Snakemake the job's id and its exit code, and kills the job if Snakemake is killed."""
    requests.close()
    job = ForkProcess(target=run_job, args=(connection, *arguments))
    job.start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the job first tidies up

    def kill_orphan() -> None:
        hangup = select.poll()
        hangup.register(connection, select.POLLHUP)
        hangup.poll()
        job.kill()

    threading.Thread(target=kill_orphan, daemon=True).start()
    with suppress(ConnectionError):
        connection.sendall(f"{job.pid}\n".encode())
        job.join()
        connection.sendall(f"{job.exitcode}\n".encode())


def run_job(connection: socket.socket, script: str, wanted: mmap.mmap) -> None:
    with connection.makefile("rb") as lines:
        start_afresh(json.loads(lines.readline()))
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # which a fork would skip
    for place, name in enumerate(LATE_IMPORTS):
        if name in sys.modules:
            wanted[place] = True


def start_afresh(environment: dict[str, str]) -> None:
    """Gives a job what a new Python would have had of its own."""
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.stdin = os.fdopen(0, closefd=False)  # for a breakpoint in a user's code
    atexit._clear()
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.seed()
    if environment["OMP_NUM_THREADS"] != "1":
        # A fork ends OpenBLAS's threads. Unless they are started again, 0.3.30 hangs in `solve`.
        for library in ThreadpoolController().select(internal_api="openblas").lib_controllers:
            library.set_num_threads(library.num_threads)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(socket.socket(fileno=int(sys.argv.pop())))
    atexit._run_exitfuncs()  # among them, waiting for the watchers
    os._exit(0)  # Python would take half a second to unload the libraries
