"""`catalog.serve()`, a REST catalog server in this process, and its clients. See docs/serve.md."""

import atexit
import os
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, NamedTuple, Self, TypedDict

from bergy import _core
from bergy.table.writer import milliseconds
from bergy.typedef import Identifier, Location

__all__ = ["Client", "Server", "ServerEvent", "ServerOptions"]

_READ, _WRITE, _ADMIN = 1, 2, 3
_Spaces = str | Identifier | list[str | Identifier] | None


class ServerEvent(NamedTuple):
    """A change that was asked for, a failure, or upkeep."""

    timestamp_ms: int
    client: str | None
    address: str | None
    operation: str
    subject: str
    status: int
    message: str


class ServerOptions(TypedDict, total=False):
    """As the flags of `bergy serve`. `log` is called on the server's threads."""

    allow_locations: Location | Iterable[Location]
    read_only: bool
    tls_cert: Location
    tls_key: Location
    behind_proxy: bool
    vend_role: str
    maintain: bool
    maintain_every: timedelta | float
    maintain_threads: int
    maintain_memory: int
    log: Callable[[ServerEvent], object]


def _arguments(listen: str, options: ServerOptions) -> dict[str, Any]:
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    allowed = given.get("allow_locations", ())
    allowed = [allowed] if isinstance(allowed, str | os.PathLike) else allowed
    given["allow_locations"] = [os.fspath(location) for location in allowed]
    for key in given.keys() & {"tls_cert", "tls_key"}:
        given[key] = os.fspath(given[key])
    given["maintain_every"] = milliseconds("maintain_every", given.get("maintain_every"))
    if log := given.get("log"):
        given["log"] = lambda *parts: log(ServerEvent(*parts))
    return {"listen": listen, **given}


class Server:
    """It answers at `uri` until it is stopped, its `with` block ends, or the program does."""

    def __init__(self, catalog: "_core.Handle", listen: str, options: ServerOptions) -> None:
        self._process = os.getpid()
        self._handle, self.uri = _core.server_start(catalog, _arguments(listen, options))
        atexit.register(self.stop)

    def stop(self) -> None:
        """Finishes the requests that have begun. In a forked child it does nothing."""
        if self._process == os.getpid():
            _core.server_stop(self._handle)
        atexit.unregister(self.stop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"Server({self.uri!r})"


class Client(NamedTuple):
    """A client, and the namespaces of each of its rights. `()` is the whole catalog."""

    name: str
    created_ms: int
    read: list[Identifier]
    write: list[Identifier]
    admin: list[Identifier]

    @classmethod
    def _from_native(cls, parts: tuple[str, int, list[tuple[Identifier, int]]]) -> Self:
        name, created_ms, rights = parts
        read, write, admin = (
            [space for space, has in rights if has == right] for right in (_READ, _WRITE, _ADMIN)
        )
        return cls(name, created_ms, read, write, admin)


def _namespace(name: str | Identifier) -> Identifier:
    if name == "*":
        return ()
    parts = _core.identifier_parse(name) if isinstance(name, str) else tuple(name)
    if not parts:
        raise ValueError('a namespace is empty: "*" is the whole catalog')
    return parts


def rights_of(read: _Spaces, write: _Spaces, admin: _Spaces) -> list[tuple[Identifier, int]]:
    """The arguments of `Catalog.add_client`, as the library takes them."""
    return [
        (_namespace(name), right)
        for right, names in ((_READ, read), (_WRITE, write), (_ADMIN, admin))
        if names is not None
        for name in (names if isinstance(names, list) else [names])
    ]
