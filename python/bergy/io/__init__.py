"""Storage: the local disk and the object stores, as a `FileIO`."""

import os
from collections.abc import Mapping
from typing import Any

from bergy import _core
from bergy._settings import warn_of_unknown
from bergy.exceptions import NotFoundError
from bergy.io.files import InputFile, OutputFile
from bergy.typedef import EMPTY_DICT, Location, Properties, as_properties

__all__ = [
    "AWS_ACCESS_KEY_ID",
    "AWS_REGION",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "FileIO",
    "InputFile",
    "OutputFile",
    "S3_ACCESS_KEY_ID",
    "S3_ENDPOINT",
    "S3_REGION",
    "S3_SECRET_ACCESS_KEY",
    "S3_SESSION_TOKEN",
    "WAREHOUSE",
    "load_file_io",
]

# The keys of the most common settings. docs/storage.md has all.
WAREHOUSE = "warehouse"
AWS_REGION = "client.region"
AWS_ACCESS_KEY_ID = "client.access-key-id"
AWS_SECRET_ACCESS_KEY = "client.secret-access-key"
AWS_SESSION_TOKEN = "client.session-token"
S3_ENDPOINT = "s3.endpoint"
S3_REGION = "s3.region"
S3_ACCESS_KEY_ID = "s3.access-key-id"
S3_SECRET_ACCESS_KEY = "s3.secret-access-key"
S3_SESSION_TOKEN = "s3.session-token"

_STORAGE_PREFIXES = ("s3.", "client.", "gcs.", "adls.", "aws-profile")
_SECRET_WORDS = ("secret", "token", "key", "password", "credential", "connection-string", "proxy")
# Names of keys and tags, without which another process would write its files differently.
_NOT_SECRET = (
    "s3.sse-kms-key-id",
    "gcs.kms-key-name",
    "s3.write.tags.",
    "client.assume-role.tags.",
)


def _is_secret(key: str) -> bool:
    return not key.startswith(_NOT_SECRET) and any(word in key for word in _SECRET_WORDS)


class FileIO:
    """Every kind of storage that the library knows, set up by storage properties.

    `relocate` maps the folders that a copied table records to those where it now lies.
    """

    def __init__(
        self, properties: Properties = EMPTY_DICT, relocate: Mapping[str, Location] = EMPTY_DICT
    ) -> None:
        self._open(properties, relocate)
        warn_of_unknown(self.properties, stacklevel=2)

    def _open(self, properties: Properties, relocate: Mapping[str, Location]) -> None:
        self.properties = as_properties(properties)
        self.relocate = {old: os.fspath(new) for old, new in relocate.items()}
        self._handle = _core.io_new(self.properties, self.relocate)

    @classmethod
    def _again(cls, properties: Properties, relocate: Mapping[str, Location]) -> "FileIO":
        """Opens storage without warning of keys that were reported before, or a server sent."""
        io = object.__new__(cls)
        io._open(properties, relocate)
        return io

    @classmethod
    def _of_table(cls, table: "_core.Handle") -> "FileIO":
        """The table's own storage, with whatever its catalog granted for it."""
        io = object.__new__(cls)
        io._handle, io.properties = _core.table_io(table)
        io.relocate = {}
        return io

    def new_input(self, location: Location) -> InputFile:
        """Names a file to read. Nothing is opened yet."""
        return InputFile(self._handle, os.fspath(location))

    def new_output(self, location: Location) -> OutputFile:
        """Names a file to write. Nothing is made yet."""
        return OutputFile(self._handle, os.fspath(location))

    def delete(self, location: Location | InputFile | OutputFile) -> None:
        """Removes a file, even one that a table needs. Raises FileNotFoundError if it is absent."""
        file = (
            location if isinstance(location, InputFile | OutputFile) else self.new_input(location)
        )
        if not file.exists():
            raise NotFoundError(f"there is no file {file.location}")
        _core.io_remove(self._handle, file.location)

    def without_secrets(self, added: Properties = EMPTY_DICT) -> "FileIO":
        """A copy for another process, which finds its own credentials unless `added` has them."""
        kept = {
            key: value
            for key, value in self.properties.items()
            if key.startswith(_STORAGE_PREFIXES) and not _is_secret(key)
        }
        # With KMS, `s3.sse.key` is only the key's id and no secret. Without it, the worker would
        # encrypt files with another key.
        scheme = kept.get("s3.sse.type") or kept.get("s3.server-side-encryption", "")
        if "s3.sse.key" in self.properties and "kms" in scheme.lower():
            kept["s3.sse.key"] = self.properties["s3.sse.key"]
        warn_of_unknown(as_properties(added), stacklevel=2)
        return FileIO._again({**kept, **added}, self.relocate)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, (self.properties, self.relocate)


def load_file_io(properties: Properties = EMPTY_DICT, location: str | None = None) -> FileIO:
    """A `FileIO`, which reaches every kind of storage, so `location` is not needed."""
    return FileIO(properties)
