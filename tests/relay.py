"""A TCP relay on loopback, which can delay bytes or hold them all."""

import asyncio
import contextlib
import random
import threading
import time

from tests.live import port_of


class Relay:
    def __init__(self, port, delay_s, jitter_s):
        self._port, self._delay_s, self._jitter_s = port, delay_s, jitter_s
        self._rng, self.is_stalled = random.Random(0), False

    async def _pass_on(self, source, sink):
        chunks = asyncio.Queue()

        async def take():
            with contextlib.suppress(OSError):
                while chunk := await source.read(65_536):
                    delay_s = self._delay_s + self._rng.uniform(-self._jitter_s, self._jitter_s)
                    chunks.put_nowait((time.monotonic() + delay_s, chunk))
            chunks.put_nowait((0, b""))

        taking, chunk = asyncio.create_task(take()), True
        with contextlib.closing(sink):
            while chunk:
                due, chunk = await chunks.get()
                while self.is_stalled or time.monotonic() < due:
                    await asyncio.sleep(0.003)
                sink.write(chunk)
        await taking

    async def join(self, reader, writer):
        with contextlib.suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            await asyncio.gather(
                self._pass_on(reader, far_writer), self._pass_on(far_reader, writer)
            )


@contextlib.contextmanager
def relay_to(url, delay_s=0.0, jitter_s=0.0):
    """The delay and its jitter are for each direction."""
    relay = Relay(port_of(url), delay_s, jitter_s)
    listening, ended = threading.Event(), threading.Event()

    async def serve():
        server = await asyncio.start_server(relay.join, "127.0.0.1", 0)
        relay.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        listening.set()
        await asyncio.to_thread(ended.wait)
        server.close()

    (thread := threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)).start()
    listening.wait()
    try:
        yield relay
    finally:
        ended.set()
        thread.join(10)
