"""A server as a child process."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

HOST = "127.0.0.1"


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def running(command, port, folder, env=None, stop=signal.SIGTERM, **options):
    """Runs the command in `folder`, from when it listens on the port."""
    log = folder / "server.log"
    with log.open("wb") as sink:
        child = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            **options,
        )
    try:
        until(lambda: accepts(port) or child.poll() is not None, command[0])
        assert child.poll() is None, log.read_text()[-5000:]
        yield child
    finally:
        child.send_signal(stop)
        try:
            child.wait(5)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
