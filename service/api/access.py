"""Who may call: the two keys and, where there is no key, which hosts and pages."""

import secrets
import socket
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from service import settings
from service.api.messages import header, reply
from service.core.errors import InputError

OPEN_PATHS = frozenset({"/", "/docs", "/openapi.json", "/health/live", "/health/ready"})
_OPEN_PREFIX = "/static/"
_STORE_PATHS = ("/models", "/specs", "/layouts")


class Access:
    """The rules. Every path that is not listed as open is closed, so a new route is too."""

    def __init__(
        self, api_key: str | None, admin_key: str | None, origins: Sequence[str], host: str
    ) -> None:
        """`origins` are the other sites whose pages may call, and `host` is where it listens."""
        if admin_key and admin_key == api_key:
            raise InputError(f"{settings.ADMIN_KEY} must differ from {settings.API_KEY}")
        self._api_key, self._admin_key = _digest(api_key), _digest(admin_key)
        self._origins = frozenset(origins)
        self._is_local = is_loopback(host)
        machine = socket.gethostname().lower()
        self._own_names = {"localhost", host.lower(), machine, f"{machine}.local"}
        self._own_names |= {urlsplit(origin).hostname or "" for origin in origins}

    def refusal(self, scope: Scope) -> Response | None:
        """The reply to a request that may not go on."""
        path = scope["path"].removeprefix(scope.get("root_path", ""))  # as the router sees it
        if not self._api_key:
            if foreign := self._foreign_host(scope) or self._foreign_origin(scope):
                return reply({"detail": foreign}, 403)
        elif not (path in OPEN_PATHS or path.startswith(_OPEN_PREFIX) or self._has_a_key(scope)):
            return _unauthorised("send the API key as X-API-Key or as a bearer token")
        changes_the_store = path.startswith(_STORE_PATHS) and scope["method"] not in ("GET", "HEAD")
        if changes_the_store and self.needs_admin_key(scope):
            return self._admin_refusal(scope)
        return None

    def needs_admin_key(self, scope: Scope) -> bool:
        """Only a service with no keys, which no other machine can reach, trains without one."""
        arrived_at = _ip_address((scope.get("server") or [""])[0])
        is_local = self._is_local and (arrived_at is None or arrived_at.is_loopback)
        return bool(self._api_key or self._admin_key or not is_local)

    def admin_obstacle(self, scope: Scope) -> str | None:
        if self.needs_admin_key(scope) and not self._admin_key:
            return f"to train or save here, start the service with {settings.ADMIN_KEY} set"
        return None

    def _admin_refusal(self, scope: Scope) -> Response | None:
        if _offers(scope, self._admin_key):
            return None
        if obstacle := self.admin_obstacle(scope):
            return reply({"detail": obstacle}, 403)
        detail = "changes to the store need the admin key, as X-API-Key or as a bearer token"
        if _offers(scope, self._api_key):
            return reply({"detail": detail}, 403)
        return _unauthorised(detail)

    def _has_a_key(self, scope: Scope) -> bool:
        return _offers(scope, self._api_key) or _offers(scope, self._admin_key)

    def _foreign_host(self, scope: Scope) -> str | None:
        """Against DNS rebinding, in which a web site points its own name at this machine."""
        name = _name_in(header(scope, b"host"))
        if name is None or name in self._own_names or name == (scope.get("server") or [""])[0]:
            return None
        return (
            "a service with no key answers only to its own name or address; "
            f"list the address that you use in {settings.ORIGINS}, or set {settings.API_KEY}"
        )

    def _foreign_origin(self, scope: Scope) -> str | None:
        """Against cross-site requests, which a browser sends whether or not CORS allows them.

        A proxy may have rewritten Host, so the browser's own word, Sec-Fetch-Site, counts too.
        """
        origin = header(scope, b"origin")
        if (
            not origin
            or origin.partition(b"://")[2] == header(scope, b"host")
            or header(scope, b"sec-fetch-site") == b"same-origin"
            or origin.decode("latin-1") in self._origins
        ):
            return None
        return f"pages of another origin may call only if it is listed in {settings.ORIGINS}"


class CheckAccess:
    """Applies the rules before any route is found or any body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        refusal = None if scope["type"] == "lifespan" else self._access.refusal(scope)
        return (refusal or self._app)(scope, receive, send)


def is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _ip_address(text: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(text)
    return None


@lru_cache(64)
def _name_in(host_header: bytes) -> str | None:
    """None for an IP address, which nobody can point elsewhere."""
    text = host_header.decode("latin-1")
    with suppress(ValueError):
        text = urlsplit(f"//{text}").hostname or text
    return None if not text or _ip_address(text) else text


def _digest(key: str | None) -> bytes | None:
    """Comparing digests hides a key's length as well as its letters."""
    return sha256(key.encode()).digest() if key else None


def _offers(scope: Scope, digest: bytes | None) -> bool:
    scheme, _, token = header(scope, b"authorization").partition(b" ")
    offered = [header(scope, b"x-api-key"), token if scheme.lower() == b"bearer" else b""]
    return digest is not None and any(
        secrets.compare_digest(sha256(key.strip()).digest(), digest) for key in offered if key
    )


def _unauthorised(detail: str) -> Response:
    return reply({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
