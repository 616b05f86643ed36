"""Which of a catalog's tables or views a name in a query means."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from bergy._sql.syntax import folded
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


def _listed(
    lister: Callable[[Identifier], list[Identifier]], parent: Identifier
) -> set[Identifier]:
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
        catalog = self._catalog
        found: list[Identifier] = [()]
        for depth, part in enumerate(identifier, 1):
            is_last = depth == len(identifier)
            listers = (
                (catalog.list_tables, catalog.list_views) if is_last else (catalog.list_namespaces,)
            )
            children = {
                name for above in found for each in listers for name in _listed(each, above)
            }
            found = sorted(name for name in children if folded(name[-1]) == folded(part))
        if len(found) > 1:
            choices = " or ".join(".".join(name) for name in found)
            raise ValidationError(f"{'.'.join(identifier)} may be {choices}: use its exact case")
        return self._load(found[0]) if found else None
