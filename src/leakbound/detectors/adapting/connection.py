"""Post to the URL that the user named: never through a proxy for loopback, and with no redirect."""

import ipaddress
import os
import re
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.detectors.adapting.extras import require
from leakbound.detectors.adapting.http import TransientError, public_name

_LARGEST_ANSWER = 64 * 2**20
_SHOWN_BYTES = 500
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([!-~][ -~]*)", re.ASCII)


class UnreachableError(TransientError):
    pass


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def said(self) -> str:
        """The start of the body. It may quote the text, so only --show-text shows it."""
        return self.content[:_SHOWN_BYTES].decode(errors="replace").strip()


class Connection:
    """Posts JSON to one URL, from any number of threads."""

    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._httpx = httpx = require("httpx", "http")
        self._url, self._timeout = url, min(timeout, 86_400)
        proxy = proxy_for(url)
        self._proxy_name = None if proxy is None else _proxy_name(proxy)
        try:
            # Given a transport, httpx reads no proxy from the environment.
            limits = httpx.Limits(max_connections=None)
            transport = httpx.HTTPTransport(proxy=proxy, limits=limits)
        except (ImportError, ValueError, httpx.InvalidURL):
            if proxy is None:
                raise
            remedy = "Name an HTTP proxy, or add the service's host to NO_PROXY."
            cause = f"the environment's proxy {self._proxy_name} cannot be used"
            raise InputError(Fault(cause, remedy)) from None
        self._client = httpx.Client(
            headers={"Content-Type": "application/json", **headers},
            timeout=self._timeout,
            transport=transport,
            follow_redirects=False,
        )

    def describe(self, name: str) -> str:
        """Add the proxy, if there is one, to the service's name in a message."""
        return f"{name} (through the proxy {self._proxy_name})" if self._proxy_name else name

    def notices(self) -> list[str]:
        if self._proxy_name is None:
            return []
        return [
            f"Text for {public_name(self._url)} goes through the proxy {self._proxy_name}, which "
            "the environment names. To send it directly, add the host to NO_PROXY."
        ]

    def post(self, body: bytes) -> Response:
        """Raise `TransientError` if there is no whole answer in time."""
        httpx = self._httpx
        late = TransientError(f"gave no answer in {self._timeout:g} s")
        deadline = time.monotonic() + self._timeout
        content = bytearray()
        try:
            with self._client.stream("POST", self._url, content=body) as response:
                for piece in response.iter_bytes():
                    content += piece
                    if len(content) > _LARGEST_ANSWER:
                        raise DetectorError("answered with more than 64 MiB")
                    if time.monotonic() > deadline:
                        raise late
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            why = " (its certificate is not trusted)" if "CERTIFICATE" in str(error) else ""
            raise UnreachableError(f"could not be reached{why}") from None
        except httpx.TimeoutException:
            raise late from None
        except httpx.RequestError as error:
            raise TransientError(f"broke off its answer ({type(error).__name__})") from None
        return Response(response.status_code, response.headers, bytes(content))

    def close(self) -> None:
        self._client.close()


def proxy_for(url: str) -> str | None:
    """Return the proxy that the environment names for this URL. Loopback never has one."""
    from urllib.request import getproxies  # it loads SSL and HTTP, which most commands never use

    parts, proxies = urlsplit(url), getproxies()
    host = (parts.hostname or "").rstrip(".")
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_loopback(host) or _is_exempt(host, parts.port, proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def header_from(variable: str | None) -> dict[str, str]:
    """Read `Name: value` from the environment variable that --header-env names."""
    if variable is None:
        return {}
    # The name is not quoted either: a user may have given the secret itself in its place.
    if variable not in os.environ:
        cause = "--header-env does not name an environment variable that is set"
    elif match := _HEADER.fullmatch(os.environ[variable].strip()):
        return {match[1]: match[2]}
    else:
        cause = "the variable that --header-env names does not hold a header"
    remedy = 'Run export KEY="Authorization: Bearer ...", and give --header-env KEY.'
    raise InputError(Fault(cause, remedy))


def bearer_from(variable: str | None, flag: str) -> dict[str, str]:
    """Read a key from the environment variable that `flag` names, as an Authorization header."""
    if variable is None:
        return {}
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]+", key):
        cause = f"{flag} does not name an environment variable that holds a key"
        raise InputError(Fault(cause, f"Run export KEY=..., and give {flag} KEY."))
    return {"Authorization": f"Bearer {key}"}


def _address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(OSError, ValueError):
        return ipaddress.IPv4Address(socket.inet_aton(host))  # also short forms, such as 127.1
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        return address.ipv4_mapped or address
    return None


def _is_loopback(host: str) -> bool:
    if address := _address_of(host):
        return address.is_loopback or address.is_unspecified  # servers print http://0.0.0.0:PORT
    return f".{host}".endswith((".localhost", ".localhost.localdomain"))


def _is_exempt(host: str, port: int | None, no_proxy: str) -> bool:
    """Whether NO_PROXY lists the host, its domain or its network."""
    address = _address_of(host)
    for entry in no_proxy.lower().replace(",", " ").split():
        name = entry.rpartition("://")[2].removesuffix("/")
        with suppress(ValueError):
            if address and address in ipaddress.ip_network(name.strip("[]"), strict=False):
                return True
        domain = name.removesuffix(f":{port}").strip("[]").lstrip("*").strip(".")
        if name == "*" or (domain and f".{host}".endswith(f".{domain}")):
            return True
    return False


def _proxy_name(proxy: str) -> str:
    """Leave out the proxy's user name and password."""
    scheme, _, rest = proxy.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('/')[0]}"
