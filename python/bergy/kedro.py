"""A Kedro dataset. docs/kedro.md describes its arguments."""

import random
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from kedro.io.core import AbstractVersionedDataset, DatasetError, Version, VersionNotFoundError

from bergy._frames import fit, layout, versions
from bergy.catalog import Catalog, load_catalog
from bergy.exceptions import (
    CommitFailedException,
    NoSuchNamespaceError,
    NoSuchTableError,
    TableAlreadyExistsError,
)
from bergy.table import DataScan, Table, Transaction
from bergy.table.inspect import InspectTable
from bergy.table.metadata import TableMetadata

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

__all__ = ["IcebergDataset"]

_VERSION_KEY = "kedro.version"
_LOAD_ARGS = ("load_version",)
_SAVE_ARGS = (
    "mode",
    "join_cols",
    "partition_by",
    "sort_by",
    "properties",
    "snapshot_properties",
    "keep_versions",
)
_SAVE_ATTEMPTS = 10


def _checked(name: str, given: Mapping[str, Any] | None, known: Sequence[str]) -> dict[str, Any]:
    for key in given or ():
        if key not in known:
            raise DatasetError(f"{name} has no '{key}': it takes {', '.join(known)}")
    return dict(given or {})


def _choice(name: str, given: str, known: Sequence[str]) -> str:
    if given not in known:
        raise DatasetError(f"{name} is one of {', '.join(known)}, not '{given}'")
    return given


def _versions_of(table: Table | None) -> list[str]:
    if table is None:
        return []
    tagged = ((name, table.snapshot_by_name(name)) for name in table.refs())
    return sorted(
        (name for name, head in tagged if head and head._note(_VERSION_KEY) == name), reverse=True
    )


def _current_version(table: Table | None) -> str:
    """The name of the version that the table's head is at, or else "main".

    After a rollback, that is an earlier version. After another writer's commit, there is none.
    """
    head = table.current_snapshot() if table else None
    name = head._note(_VERSION_KEY) if head else None
    return name if name and name in _versions_of(table) else "main"


def _surplus_versions(metadata: TableMetadata, kept: int) -> dict[str, int]:
    """The names and snapshots of all but the last to be saved. A name need not tell its age."""
    tagged = [
        (name, snapshot.snapshot_id)
        for snapshot in sorted(
            metadata.snapshots, key=lambda s: (s.sequence_number, s.timestamp_ms)
        )
        if (name := snapshot._note(_VERSION_KEY))
        and (ref := metadata.refs.get(name))
        and ref.snapshot_id == snapshot.snapshot_id
    ]
    return dict(tagged[:-kept])


class IcebergDataset(AbstractVersionedDataset[Any, Any]):
    """A data frame in an Iceberg table. Each save is one commit, and a Kedro version is a tag."""

    def __init__(
        self,
        catalog: str | None = None,
        namespace: str = "default",
        table_name: str | None = None,
        load_args: Mapping[str, Any] | None = None,
        scan_args: Mapping[str, Any] | None = None,
        save_args: Mapping[str, Any] | None = None,
        *,
        table_type: str = "pandas",
        credentials: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        version: Version | None = None,
    ) -> None:
        if not table_name:
            raise DatasetError("the dataset needs a table_name")
        super().__init__(PurePosixPath(table_name), version)
        self.namespace = namespace
        self.table_name = table_name
        self.metadata = metadata
        self._catalog_name = catalog
        self._credentials = dict(credentials or {})
        self._table_type = _choice("table_type", table_type, versions.TABLE_TYPES)
        self._load_args = _checked("load_args", load_args, _LOAD_ARGS)
        self._scan_args = dict(scan_args or {})
        self._save_args = _checked("save_args", save_args, _SAVE_ARGS)
        self._mode = _choice("mode", self._save_args.get("mode", "overwrite"), versions.MODES)
        self._kept = self._save_args.get("keep_versions")
        if self._kept is not None and (type(self._kept) is not int or self._kept < 1):
            raise DatasetError(f"keep_versions is a whole number from 1, not {self._kept!r}")
        if self._kept and not version:
            raise DatasetError("keep_versions needs `versioned: true`")

    @cached_property
    def catalog(self) -> Catalog:
        """Connects when it is first used."""
        return load_catalog(self._catalog_name, **self._credentials)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "catalog"}

    @property
    def _identifier(self) -> tuple[str, ...]:
        return (*Catalog.identifier_to_tuple(self.namespace), self.table_name)

    @property
    def table(self) -> Table:
        """The table as it is now."""
        return self.catalog.load_table(self._identifier)

    def inspect(self) -> InspectTable:
        """The table's metadata tables."""
        return self.table.inspect

    def _describe(self) -> dict[str, Any]:
        return {
            "catalog": self._catalog_name,
            "namespace": self.namespace,
            "table_name": self.table_name,
            "table_type": self._table_type,
            "mode": self._mode,
            "scan_args": self._scan_args or None,
            "version": self._version,
        }

    def _find_table(self) -> Table | None:
        try:
            return self.table
        except (NoSuchTableError, NoSuchNamespaceError):
            return None

    def list_versions(self, full_path: bool = True) -> list[str]:
        """The tags that versioned saves made, the latest first."""
        return _versions_of(self._find_table())

    def _fetch_latest_load_version(self) -> str:
        return _current_version(self._find_table())

    def _scan(self, table: Table) -> DataScan:
        chosen = self._load_args.get("load_version")
        if self._version and self._version.load:
            chosen = self._version.load
        scan = table.scan(**self._scan_args)
        if chosen in (None, "main"):
            return scan
        if isinstance(chosen, int) and table.snapshot_by_id(chosen):
            return scan.update(snapshot_id=chosen, ref=None, as_of=None)
        if chosen not in table.refs():
            raise VersionNotFoundError(f"{self} has no version '{chosen}'")
        return scan.update(snapshot_id=None, ref=chosen, as_of=None)

    def _exists(self) -> bool:
        table = self._find_table()
        return table is not None and self._scan(table).snapshot() is not None

    def load(self) -> "pandas.DataFrame | polars.DataFrame | pyarrow.Table":
        """The rows, as the kind of frame that `table_type` names."""
        return versions.load(self._scan(self.table), self._table_type)

    def _begin(self, columns: Sequence[layout.Column]) -> Transaction:
        if (table := self._find_table()) is not None:
            return table.transaction()
        self.catalog.create_namespace_if_not_exists(self._identifier[:-1])
        return self.catalog.create_table_transaction(
            self._identifier,
            fit.schema_of(columns),
            partition_spec=self._save_args.get("partition_by", ""),
            sort_order=self._save_args.get("sort_by", ""),
            properties=self._save_args.get("properties", {}),
        )

    def _commit(self, columns: Sequence[layout.Column], version: str | None) -> None:
        summary = dict(self._save_args.get("snapshot_properties", {}))
        surplus: dict[str, int] = {}
        with self._begin(columns) as transaction:
            if version is not None:
                if version in transaction.table_metadata.refs:
                    raise DatasetError(f"{self} already has the version '{version}'")
                summary[_VERSION_KEY] = version
            versions.save(
                transaction, columns, self._mode, self._save_args.get("join_cols"), summary
            )
            if version is not None:
                transaction.manage_snapshots().create_tag(None, version, replace=False).commit()
            if self._kept:
                surplus = _surplus_versions(transaction.table_metadata, self._kept)
                with transaction.manage_snapshots() as refs:
                    for name in surplus:
                        refs.remove_tag(name)
        if surplus:
            self._expire(set(surplus.values()))

    def _expire(self, snapshot_ids: set[int]) -> None:
        """The save has landed, so a failure here must not look like one of the save."""
        try:
            table = self.table
            unused = snapshot_ids - {ref.snapshot_id for ref in table.refs().values()}
            present = (number for number in unused if table.snapshot_by_id(number))
            table.maintenance.expire_snapshots().by_ids(present).commit()
        except Exception as error:
            self._logger.warning("%s keeps the files of the versions it dropped: %s", self, error)

    def save(self, data: Any) -> None:
        columns = layout.columns_of(data, replaces=self._mode == "overwrite")
        for attempt in range(1, _SAVE_ATTEMPTS):
            # Both errors mean that nothing changed, so the frame can be written again.
            try:
                return self._commit(columns, self.resolve_save_version())
            except (CommitFailedException, TableAlreadyExistsError):
                time.sleep(random.uniform(0, 0.1 * attempt))
        return self._commit(columns, self.resolve_save_version())
