import gzip
import itertools
import os
import select
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import pytest

from casewright.errors import InputError, ModelError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import reply_text
from casewright.models.transport import MAX_REPLY_BYTES, proxy_for, within
from casewright.settings import Settings
from tests.doubles import ModelServer

OLLAMA_LINE = b'{"model": "m", "message": {"role": "assistant", "content": "{}"}, "done": false}\n'


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@contextmanager
def listening(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def sending(pieces, status=200, pause=0, encoding="identity", hung_up=None):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(status)
            self.send_header("Content-Encoding", encoding)
            self.end_headers()
            with suppress(OSError):
                for piece in pieces:
                    self.wfile.write(piece)
                    time.sleep(pause)
            if hung_up:
                hung_up.set()

    return listening(Handler)


def socks_proxy_to(server, tunnels):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(16)
            client.sendall(b"\x05\x00")
            tunnels.append(client.recv(256))
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(server.server_address) as upstream, suppress(OSError):
                other = {client: upstream, upstream: client}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    return listening(Handler)


def ask(provider, address, **settings):
    url = address if "://" in address else f"http://{address}"
    return Model(Settings(model=f"{provider}:m", base_url=url, **settings)).invoke("hi")


@pytest.mark.parametrize("status", [200, 500])
def test_a_flood_is_cut_short(provider, status):
    with sending(itertools.repeat(b" " * 65536), status) as address, pytest.raises(ModelError, match="20 MB"):
        ask(provider, address)


def test_a_reply_is_measured_unpacked(provider):
    packed = gzip.compress(b" " * (MAX_REPLY_BYTES + 1), 1)
    with sending([packed], encoding="gzip") as address, pytest.raises(ModelError, match="20 MB"):
        ask(provider, address)


def test_a_trickle_ends_at_the_time_out_and_is_hung_up_on(provider):
    hung_up = threading.Event()
    with sending(itertools.repeat(OLLAMA_LINE), pause=0.01, hung_up=hung_up) as address:
        with pytest.raises(ModelError, match="LLM_TIMEOUT"):
            ask(provider, address, timeout=0.3)
        assert hung_up.wait(10)


def test_any_client_is_waited_for_no_longer_than_the_time_out():
    stuck = threading.Event()
    with pytest.raises(TimeoutError):
        within(0.01, stuck.wait)
    stuck.set()


def test_a_stream_that_ends_early_is_not_read():
    with sending([OLLAMA_LINE]) as address, pytest.raises(UnusableReply, match="before its end"):
        reply_text(ask("ollama", address))


def test_a_web_page_in_place_of_a_reply_is_quoted():
    with sending([b"<h1>Sign in</h1>"]) as address, pytest.raises(ModelError, match="Sign in"):
        ask("openai", address)


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_socks_proxy_is_used(provider, monkeypatch, scheme):
    tunnels = []
    with ModelServer("ok") as server, socks_proxy_to(server, tunnels) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy}")
        assert ask(provider, server.url).text == "ok"
    assert len(tunnels) == 1


def test_a_proxy_that_does_not_apply_does_no_harm(provider, monkeypatch):
    tunnels = []
    with ModelServer("ok") as server, socks_proxy_to(server, tunnels) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks4://{proxy}")
        with pytest.raises(InputError, match="NO_PROXY"):
            proxy_for(server.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.0/8,[::1]")
        assert ask(provider, server.url).text == "ok"
    assert not tunnels
