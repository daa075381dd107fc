"""`python fork_client.py FOLDER -m MODULE ARGUMENTS`: like `python -m`, through `fork_server.py`.

It stands for the forked process, which takes its streams and signals and ends as it does.
"""

import json
import os
import signal
import socket
import sys
from pathlib import Path

folder, _, module, *arguments = sys.argv[1:]
ours, theirs = socket.socketpair()
with theirs, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
    server.connect(f"{folder}/{module}")
    socket.send_fds(server, [b"."], [theirs.fileno(), 0, 1, 2])
ours.sendall(json.dumps([arguments, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
answers = ours.makefile()
pid = int(answers.readline())
Path(folder, str(os.getpid())).write_text(str(pid))
for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
    signal.signal(number, lambda number, _: os.kill(pid, number))
status = int(answers.readline())
if status < 0:
    if -status != signal.SIGKILL:
        signal.signal(-status, signal.SIG_DFL)
    signal.raise_signal(-status)
os._exit(status)
