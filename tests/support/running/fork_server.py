"""Starts our programs with their imports already done.

Each has a server, on a socket in the folder given, that imports what it needs on its first use and
then forks a real process for each `fork_client.py`. All of them end when standard input closes.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
import traceback
import types

# The originals, which a server's loop goes on using once gevent has patched these modules.
from os import close, fork, waitpid
from select import select

from config.gc import tune_gc

STORES = "bot.store.db.postgresql sqlalchemy.dialects.postgresql.psycopg bot.store.redis.wakeup"
SERVING = f"{STORES} bot.channels.whatsapp.channel bot.llm.client bot.outbound.transport"
CALLING = "bot.tools.http.oauth openai httpcore2"
IMPORTS = {
    "bot.cli.main": f"bot.cli.serve.command bot.cli.definitions {STORES}",
    "bot.cli.serve.prepare": f"bot.cli.serve.prepare {STORES}",
    "bot.nlu.router.train": "bot.nlu.router.train",
    "bot.web.server": f"bot.web.server bot.web.gevent_worker bot.web.app {SERVING}",
    "workers": f"workers.worker bot.nlu.router.classifier {CALLING} {SERVING}",
}
ON_GEVENT = ("bot.web.server", "workers")


def serve(module, requests):
    if sys.stdin in select([sys.stdin, requests], [], [])[0]:
        return
    preload(module)
    clients = {}  # by the process that runs for them
    while sys.stdin not in (ready := select([sys.stdin, requests, *clients], [], [], 0.02)[0]):
        for client, pid in list(clients.items()):
            if client in ready:  # it was killed
                os.kill(pid, signal.SIGKILL)
            ended, status = waitpid(pid, 0 if client in ready else os.WNOHANG)
            if ended:
                with contextlib.suppress(BrokenPipeError):
                    os.write(client, b"%d\n" % os.waitstatus_to_exitcode(status))
                close(client)
                del clients[client]
        if requests in ready:
            client, *streams = socket.recv_fds(requests, 1, 4)[1]
            with open(client, "rb", closefd=False) as request:
                how = request.readline()
            if not (pid := fork()):
                for inherited in (requests.detach(), *clients):
                    close(inherited)
                run(module, client, streams, how)
            clients[client] = pid
            for stream in streams:
                close(stream)
    for pid in clients.values():
        os.kill(pid, signal.SIGKILL)


def preload(module):
    gc.disable()
    if module in ON_GEVENT:
        importlib.import_module("gevent.monkey").patch_all()
    for name in IMPORTS[module].split():
        importlib.import_module(name)
    if module == "bot.web.server":
        list(importlib.import_module("bot.web.console.app").sections())
    if module != "bot.nlu.router.train":
        check_a_definition()
    importlib.import_module("tests.support.running.forks").use_for_children()
    if module in ON_GEVENT:
        importlib.import_module("tests.support.speed").share_compiled_code(sys.argv[1])
    sys.modules.pop(module, None)  # it is run as __main__
    tune_gc()
    gc.enable()


def check_a_definition():
    """The first check builds the validators."""
    from bot.definition.versions import loading
    from tests.support.businesses import sample

    loading.checked(sample.document(types.SimpleNamespace(url="http://127.0.0.1")))


def run(module, client, streams, how):
    """Becomes `python -m module`, where and how the client was started."""
    status = 1
    try:
        os.setpgid(0, 0)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            close(stream)
        os.write(client, b"%d\n" % os.getpid())
        close(client)
        sys.argv[1:], folder, environment = json.loads(how)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        runpy.run_module(module, run_name="__main__", alter_sys=True)
        status = 0
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        else:
            status = end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    for name in IMPORTS:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
            listener.bind(f"{sys.argv[1]}/{name}")
            if not fork():
                serve(name, listener)
                os._exit(0)
