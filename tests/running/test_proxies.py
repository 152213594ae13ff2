"""Text for loopback never goes to a proxy, and any other proxy is named."""

import os
import socket

import pytest
from chat_server import completion, serving
from support import CANARY, document

import leakbound
from leakbound.detectors.adapting.connection import proxy_for
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds import service

GOLD = [document("d", "Hi Ana Roe", (3, 10, "PERSON"))]
CLIENTS = {
    "llm": lambda url, _: {"detector": "llm:tiny", "endpoint": url},
    "service": lambda url, _: {"detector": service.load(url, DetectorOptions())},
    "judge": lambda url, folder: {
        "predictions": [document("d", None, (3, 6, "PERSON"))],
        "judge": url,
        "judge_model": "tiny",
        "judge_cache": folder / "cache",
    },
}


def answer(_, request):
    return completion([]) if "messages" in request else []


@pytest.fixture
def proxy(monkeypatch):
    """A mock that answers in place of whatever host it is asked for."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments):
        assert host in ("127.0.0.1", "localhost")
        return resolve(host, *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with serving(answer) as server:
        for name in ("HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://user:{CANARY}@127.0.0.1:{server.server_port}")
        yield server


@pytest.mark.parametrize("client", CLIENTS)
def test_loopback_is_reached_directly(client, proxy, tmp_path):
    with serving(answer) as server:
        url = server.url.replace("127.0.0.1", "localhost")
        result = leakbound.evaluate(GOLD, **CLIENTS[client](url, tmp_path))
    assert (len(server.requests), len(proxy.requests)) == (1, 0)
    assert "proxy" not in result.to_json()


@pytest.mark.parametrize("client", CLIENTS)
def test_a_proxy_that_gets_the_text_is_named_without_its_password(client, proxy, tmp_path):
    result = leakbound.evaluate(GOLD, **CLIENTS[client]("http://service.invalid/v1", tmp_path))
    assert len(proxy.requests) == 1
    assert any(f"proxy http://127.0.0.1:{proxy.server_port}" in one for one in result.notices)
    assert CANARY not in result.to_json()


def test_an_error_names_the_proxy(proxy):
    proxy.answer = lambda *_: (407, b"", {})
    with pytest.raises(leakbound.DetectorError, match="through the proxy http://127"):
        leakbound.detect(["Bo"], "llm:tiny", endpoint="http://service.invalid")


def test_which_hosts_bypass_the_proxy(proxy, monkeypatch):
    """Only the choice is tested here: nothing is sent."""
    monkeypatch.setenv("NO_PROXY", ".a.invalid, b.invalid:81,192.0.2.0/25,http://c.invalid")
    loopback = ["LOCALHOST.", "app.localhost", "127.9.9.9", "127.1", "[::1]", "0.0.0.0"]
    listed = ["x.a.invalid", "a.invalid", "b.invalid:81", "192.0.2.7", "c.invalid:9"]
    others = ["localhost.invalid", "127.0.0.1.invalid", "xa.invalid", "b.invalid", "192.0.2.200"]
    hosts = [*loopback, "[::ffff:127.0.0.1]", *listed, *others]
    assert [host for host in hosts if proxy_for(f"http://{host}/v1")] == others
