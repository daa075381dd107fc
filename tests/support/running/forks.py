"""Our own programs, forked with their imports done: a second less of work for each process."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from bot.cli.serve import command
from bot.nlu.router import model_cache

HERE = Path(__file__).parent
CLIENT = str(HERE / "fork_client.py")
VARIABLE = "TESTS_FORK_SERVER"


@contextlib.contextmanager
def serving():
    """For the whole run: its other processes find the server through their environment."""
    with tempfile.TemporaryDirectory(prefix="talcual-forks-") as os.environ[VARIABLE]:
        argv = [sys.executable, "-m", "tests.support.running.fork_server", folder()]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        with subprocess.Popen(
            argv, stdin=subprocess.PIPE, cwd=HERE.parents[2], env=environment, process_group=0
        ):
            yield


def folder():
    """None outside a test run, as in the benchmarks."""
    return os.environ.get(VARIABLE)


def python_m(*arguments):
    """The command line that does what `python -m` would."""
    return [sys.executable, "-IS", CLIENT, folder(), "-m", *arguments]


def use_for_children():
    """Makes this process fork the trainers and the parts of a server that it starts."""
    command.PYTHON = python_m()
    model_cache.TRAINER = python_m("bot.nlu.router.train")


def process_behind(process):
    """The forked process that a client stands for. Any other stands for itself."""
    with contextlib.suppress(psutil.Error, OSError, ValueError):
        if CLIENT in process.cmdline():
            forked = psutil.Process(int(Path(folder(), str(process.pid)).read_text()))
            if folder() in " ".join(forked.cmdline()):  # and not another that took its id
                return forked
    return process
