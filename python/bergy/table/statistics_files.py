"""The records of statistics files. `bergy.table.statistics` has their public names."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Self


class _Entry(dict[str, Any]):
    """The table spec's JSON, whose keys can be read as attributes too."""

    def _fill(self, **members: Any) -> None:
        known = {name: value for name, value in members.items() if value is not None}
        self.update({name.replace("_", "-"): value for name, value in known.items()})

    def __getattr__(self, name: str) -> Any:
        if name not in type(self).__annotations__:
            raise AttributeError(f"a {type(self).__name__} has no '{name}'")
        return self.get(name.replace("_", "-"))

    @classmethod
    def model_validate(cls, data: Mapping[str, Any]) -> Self:
        """Reads the table spec's JSON, as Python values."""
        entry = cls.__new__(cls)
        entry.update(data)
        if "blob-metadata" in data:
            entry["blob-metadata"] = list(map(BlobMetadata.model_validate, data["blob-metadata"]))
        return entry

    @classmethod
    def model_validate_json(cls, text: str | bytes) -> Self:
        """Reads the table spec's JSON."""
        return cls.model_validate(json.loads(text))

    def model_dump_json(self) -> str:
        """The table spec's JSON."""
        return json.dumps(self, separators=(",", ":"), ensure_ascii=False)


class BlobMetadata(_Entry):
    """One blob of a Puffin file, such as a column's sketch."""

    type: str
    snapshot_id: int
    sequence_number: int
    fields: list[int]
    properties: dict[str, str] | None

    def __init__(
        self,
        type: str,
        snapshot_id: int,
        sequence_number: int,
        fields: Iterable[int],
        properties: Mapping[str, str] | None = None,
    ) -> None:
        self._fill(type=type, snapshot_id=snapshot_id, sequence_number=sequence_number)
        self._fill(fields=list(fields), properties=None if properties is None else dict(properties))


class StatisticsFile(_Entry):
    """A Puffin file of statistics on one snapshot."""

    snapshot_id: int
    statistics_path: str
    file_size_in_bytes: int
    file_footer_size_in_bytes: int
    key_metadata: str | None
    blob_metadata: list[BlobMetadata]

    def __init__(
        self,
        snapshot_id: int,
        statistics_path: str,
        file_size_in_bytes: int,
        file_footer_size_in_bytes: int,
        blob_metadata: Iterable[BlobMetadata],
        key_metadata: str | None = None,
    ) -> None:
        self._fill(
            snapshot_id=snapshot_id,
            statistics_path=statistics_path,
            file_size_in_bytes=file_size_in_bytes,
            file_footer_size_in_bytes=file_footer_size_in_bytes,
            key_metadata=key_metadata,
            blob_metadata=list(blob_metadata),
        )


class PartitionStatisticsFile(_Entry):
    """A file with a row for each partition of one snapshot."""

    snapshot_id: int
    statistics_path: str
    file_size_in_bytes: int

    def __init__(self, snapshot_id: int, statistics_path: str, file_size_in_bytes: int) -> None:
        self._fill(
            snapshot_id=snapshot_id,
            statistics_path=statistics_path,
            file_size_in_bytes=file_size_in_bytes,
        )
