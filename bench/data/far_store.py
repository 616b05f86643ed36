"""MinIO on loopback, behind a relay that makes each request take as long as it would in a cloud.

Run as a program, this is that relay: far_store.py PORT UPSTREAM_PORT DELAY_MS
"""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

HOST = "127.0.0.1"
KEY, SECRET = "bench", "secret-of-the-bench"


async def relay(port: int, upstream: int, delay_ms: int) -> None:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection(HOST, upstream)
        is_answered = True

        async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
            nonlocal is_answered
            with suppress(OSError):
                while data := await source.read(1 << 20):
                    starts_request, is_answered = is_answered and sink is to_server, sink is writer
                    if starts_request:
                        await asyncio.sleep(delay_ms / 1000)
                    sink.write(data)
                    await sink.drain()
            sink.close()

        await asyncio.gather(carry(reader, to_server), carry(from_server, writer))

    await (await asyncio.start_server(serve, HOST, port)).serve_forever()


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def is_ready(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port)) as probe:
        probe.sendall(b"GET /minio/health/cluster HTTP/1.1\r\nHost: here\r\n\r\n")
        return b" 200 " in probe.recv(100)
    return False


@contextmanager
def far_store(folder: Path, delay_ms: int) -> Iterator[dict[str, str]]:
    """Serves the folder, and gives the storage properties that reach it."""
    near, far = free_port(), free_port()
    minio = Path(os.environ["BERGY_INTEROP_CACHE"]) / "minio/bin/minio"
    env = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder)}
    env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "PATH": os.environ["PATH"]}
    commands = [
        ([str(minio), "server", "--address", f"{HOST}:{near}", str(folder / "store")], near),
        ([sys.executable, __file__, str(far), str(near), str(delay_ms)], far),
    ]
    with ExitStack() as stack:
        for command, port in commands:
            quiet = subprocess.DEVNULL
            child = stack.enter_context(
                subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet)
            )
            stack.callback(child.terminate)
            deadline = time.monotonic() + 60
            while not is_ready(port):
                if child.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.05)
        yield {
            "s3.endpoint": f"http://{HOST}:{far}",
            "s3.access-key-id": KEY,
            "s3.secret-access-key": SECRET,
            "s3.region": "us-east-1",
        }


if __name__ == "__main__":
    asyncio.run(relay(*map(int, sys.argv[1:])))
