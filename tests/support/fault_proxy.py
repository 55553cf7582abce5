"""A TCP proxy on loopback that gives a real server outages and lost replies."""

import asyncio
import ssl
import threading
from contextlib import contextmanager, suppress

from tests.support.servers import HOST, reserve_port


class FaultProxy:
    """Stands before the server on `port`. Use it with `with`, and point the client at `url`.

    Requests are recognised by bytes in their head, such as `b"POST /jobs"`. For a server that
    speaks TLS, pass its own `certificate` and `key` files so that the proxy can read them.
    """

    def __init__(self, port, certificate=None, key=None):
        self._upstream = port
        self.certificate = certificate
        self._as_server = self._as_client = None
        if certificate:
            self._as_server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._as_server.load_cert_chain(certificate, key)
            self._as_client = ssl.create_default_context(cafile=certificate)
        self._reservation = reserve_port()
        self.port = self._reservation.getsockname()[1]
        self.url = f"{'https' if certificate else 'http'}://{HOST}:{self.port}"
        self.lost_replies = 0
        self._to_lose = []
        self._heads = []
        self._listener = None
        self._relays = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def lose_reply(self, to=b"POST ", times=1):
        """Deliver the next such request, and hang up on the client once the server answers."""
        self._to_lose += [to] * times

    def count(self, request):
        """How many such requests were delivered."""
        return sum(request in head for head in self._heads)

    def go_down(self):
        """Drop every connection and refuse new ones."""
        self._run(self._close())

    def come_back(self):
        self._run(self._listen())

    @contextmanager
    def outage(self):
        self.go_down()
        try:
            yield
        finally:
            self.come_back()

    def __enter__(self):
        self._thread.start()
        self.come_back()
        return self

    def __exit__(self, *exception):
        self.go_down()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._reservation.close()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    async def _listen(self):
        if self._listener is None:
            self._listener = await asyncio.start_server(
                self._accept, HOST, self.port, ssl=self._as_server
            )

    async def _close(self):
        listener, self._listener = self._listener, None
        if listener:
            listener.close()
        # A connection accepted a moment ago has not reached `_accept` yet.
        await asyncio.sleep(0.02)
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def _accept(self, reader, writer):
        if self._listener is None:
            writer.transport.abort()
            return
        relay = self._loop.create_task(self._relay(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda _: writer.transport.abort())

    async def _relay(self, from_client, to_client):
        with suppress(OSError):
            from_server, to_server = await asyncio.open_connection(
                HOST, self._upstream, ssl=self._as_client
            )
            doomed = asyncio.Event()
            requests = asyncio.create_task(self._pass_requests(from_client, to_server, doomed))
            try:
                await self._pass_replies(from_server, to_client, doomed)
            finally:
                requests.cancel()
                to_server.transport.abort()
            _close_once(to_client)
            await to_client.wait_closed()

    async def _pass_requests(self, from_client, to_server, doomed):
        with suppress(OSError):
            while chunk := await from_client.read(65536):
                head = chunk.partition(b"\r\n\r\n")[0]
                self._heads.append(head)
                if match := next((each for each in self._to_lose if each in head), None):
                    self._to_lose.remove(match)
                    doomed.set()
                to_server.write(chunk)
                await to_server.drain()
        _close_once(to_server)

    async def _pass_replies(self, from_server, to_client, doomed):
        while chunk := await from_server.read(65536):
            if doomed.is_set():
                self.lost_replies += 1
                return
            to_client.write(chunk)
            await to_client.drain()


def _close_once(writer):
    # In Python 3.11, a TLS transport that is closed a second time can no longer be aborted.
    if not writer.is_closing():
        writer.close()
