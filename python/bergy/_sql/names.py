"""Which of a catalog's tables or views a name in a query means."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from bergy._sql.tokens import folded
from bergy.exceptions import (
    ForbiddenError,
    NoSuchNamespaceError,
    NoSuchTableError,
    NoSuchViewError,
    UnsupportedError,
    ValidationError,
)
from bergy.table import Table
from bergy.typedef import Identifier
from bergy.view import View

if TYPE_CHECKING:
    from bergy.catalog import Catalog

_ABSENT = (NoSuchTableError, NoSuchViewError, NoSuchNamespaceError)

_Lister = Callable[[Identifier], list[Identifier]]


def _readings(parts: Identifier, namespace: Identifier, catalog: str) -> Iterator[Identifier]:
    """The identifiers that the name may stand for, the likeliest first."""
    if len(parts) == 1:
        if namespace:
            yield (*namespace, *parts)
        return
    yield parts
    # DuckDB 1 parses at most three parts, so deeper namespaces are written as "a.b.c".t
    yield (*(level for part in parts[:-1] for level in part.split(".")), parts[-1])
    if len(parts) > 2 and folded(parts[0]) == folded(catalog):
        yield from _readings(parts[1:], (), "")


def _listed(lister: _Lister, parent: Identifier) -> set[Identifier]:
    """A catalog may have no views or no nested namespaces, or let a client list only some."""
    with suppress(*_ABSENT, UnsupportedError, ForbiddenError, ValidationError):
        return set(lister(parent))
    return set()


class Names:
    """Loads each table once, however it is spelled, so that a query sees one snapshot of it."""

    def __init__(self, catalog: "Catalog") -> None:
        self._catalog = catalog
        self._loaded: dict[Identifier, Table | View | None] = {}

    def find(self, parts: Identifier, namespace: Identifier) -> Table | View | None:
        """A name of one part is in `namespace`. The exact spelling wins over another case."""
        readings = list(dict.fromkeys(_readings(parts, namespace, self._catalog.name)))
        for load in (self._load, self._load_in_any_case):
            for identifier in readings:
                if (found := load(identifier)) is not None:
                    return found
        return None

    def _load(self, identifier: Identifier) -> Table | View | None:
        if identifier not in self._loaded:
            self._loaded[identifier] = self._fetch(identifier)
        return self._loaded[identifier]

    def _fetch(self, identifier: Identifier) -> Table | View | None:
        # Some catalogs refuse such a name, which may yet be a file's or a nested namespace's.
        is_odd = any("." in part or "/" in part for part in identifier)
        absent = (*_ABSENT, ValidationError) if is_odd else _ABSENT
        with suppress(*absent):
            return self._catalog.load_table(identifier)
        with suppress(*absent, UnsupportedError):
            return self._catalog.load_view(identifier)
        return None

    def _load_in_any_case(self, identifier: Identifier) -> Table | View | None:
        found = self._in_any_case(identifier, self._catalog.list_tables, self._catalog.list_views)
        return self._load(found) if found else None

    def _in_any_case(self, identifier: Identifier, *last: _Lister) -> Identifier | None:
        """`last` list what the identifier's last part may name."""
        found: list[Identifier] = [()]
        for depth, part in enumerate(identifier, 1):
            listers = last if depth == len(identifier) else (self._catalog.list_namespaces,)
            children = {
                name for above in found for each in listers for name in _listed(each, above)
            }
            found = sorted(name for name in children if folded(name[-1]) == folded(part))
        if len(found) > 1:
            choices = " or ".join(".".join(name) for name in found)
            raise ValidationError(f"{'.'.join(identifier)} may be {choices}: use its exact case")
        return found[0] if found else None

    def namespace(self, parts: Identifier) -> Identifier:
        """The namespace in which a table of that qualifier would be looked for."""
        readings = [each[:-1] for each in _readings((*parts, ""), (), self._catalog.name)]
        for reading in readings:
            with suppress(ValidationError):
                if self._catalog.namespace_exists(reading):
                    return reading
        for reading in readings:
            if found := self._in_any_case(reading, self._catalog.list_namespaces):
                return found
        raise NoSuchNamespaceError(f"there is no namespace {'.'.join(parts)}")

    def below(self, above: Identifier) -> list[Identifier]:
        """The namespaces at any depth, in order."""
        lister = self._catalog.list_namespaces
        children = _listed(lister, above) if above else lister(above)
        # A catalog with no nested namespaces may ignore the parent.
        deeper = sorted(child for child in children if len(child) > len(above))
        return [each for child in deeper for each in (child, *self.below(child))]

    def within(self, namespaces: Iterable[Identifier]) -> list[Identifier]:
        """Their tables and views that the client may list, in order."""
        listers = (self._catalog.list_tables, self._catalog.list_views)
        return [
            name
            for namespace in namespaces
            for name in sorted({name for each in listers for name in _listed(each, namespace)})
        ]
