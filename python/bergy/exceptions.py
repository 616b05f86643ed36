"""What the package raises. Each also derives from what PyIceberg raises in the same case."""

__all__ = [
    "AlreadyExistsError",
    "AuthorizationExpiredError",
    "BadRequestError",
    "BergyError",
    "CommitFailedException",
    "CommitStateUnknownException",
    "CorruptError",
    "ForbiddenError",
    "LimitError",
    "NamespaceAlreadyExistsError",
    "NamespaceNotEmptyError",
    "NoSuchIcebergTableError",
    "NoSuchIdentifierError",
    "NoSuchNamespaceError",
    "NoSuchPlanTaskError",
    "NoSuchPropertyException",
    "NoSuchTableError",
    "NoSuchViewError",
    "NotFoundError",
    "NotInstalledError",
    "OAuthError",
    "RESTError",
    "ResolveError",
    "ServerError",
    "ServiceUnavailableError",
    "SignError",
    "StorageError",
    "TableAlreadyExistsError",
    "TooManyRequestsError",
    "UnauthorizedError",
    "UnsupportedError",
    "ValidationError",
    "ValidationException",
    "ViewAlreadyExistsError",
    "WaitingForLockException",
]


class BergyError(Exception):
    """The base of all of these."""


class ValidationError(BergyError, ValueError):
    """An argument, a filter, a row or a change is wrong."""


BadRequestError = NoSuchIdentifierError = NoSuchPropertyException = ResolveError = ValidationError


class LimitError(ValidationError):
    """A documented limit on size, nesting or count was passed."""


class StorageError(BergyError, OSError):
    """Storage or the catalog's server failed."""


RESTError = ServerError = ServiceUnavailableError = TooManyRequestsError = StorageError


class ForbiddenError(StorageError, PermissionError):
    """A disk, a store or a catalog's server refused the caller."""


AuthorizationExpiredError = OAuthError = SignError = UnauthorizedError = ForbiddenError


class CorruptError(BergyError, ValueError):
    """A stored file breaks its format's specification."""


class UnsupportedError(BergyError, NotImplementedError):
    """Valid, but beyond this library or this back end."""


class UnsupportedSettingError(UnsupportedError, ValueError):
    """A catalog's settings ask for what this library lacks."""


class NotFoundError(BergyError, FileNotFoundError, ValueError):
    """No such file, snapshot or ref."""


NoSuchPlanTaskError = NotFoundError


class NoSuchNamespaceError(BergyError):
    """The catalog has no namespace of that name."""


class MissingNamespaceError(NoSuchNamespaceError, ValidationError):
    """A name has no namespace at all, where one is needed."""


class NoSuchTableError(BergyError):
    """The catalog has no table of that name."""


NoSuchIcebergTableError = NoSuchTableError


class NoSuchViewError(BergyError):
    """The catalog has no view of that name."""


class AlreadyExistsError(BergyError, ValueError):
    """The name or the file is already there."""


class NamespaceAlreadyExistsError(AlreadyExistsError):
    """The catalog has a namespace of that name."""


class TableAlreadyExistsError(AlreadyExistsError):
    """The name for a table is taken."""


class ViewAlreadyExistsError(AlreadyExistsError):
    """The name for a view is taken."""


class FileTakenError(AlreadyExistsError, FileExistsError):
    """The name for a file is taken."""


class NamespaceNotEmptyError(BergyError):
    """A namespace cannot be dropped while anything is in it."""


class CommitFailedException(BergyError):
    """The commit lost to another, and changed nothing."""


ValidationException = WaitingForLockException = CommitFailedException


class CreationLostError(TableAlreadyExistsError, CommitFailedException):
    """Another writer created the table before this transaction could."""


class FileGoneError(NotFoundError, CommitFailedException):
    """A file that a snapshot was to remove is not in the table."""


class CommitStateUnknownException(BergyError):
    """The commit may have landed: look before repeating it."""


class NotInstalledError(BergyError, ModuleNotFoundError):
    """An optional package is needed."""


# By bergy_status.
_CLASSES: dict[int, type[Exception]] = {
    1: ValidationError,
    2: MemoryError,
    3: StorageError,
    4: CorruptError,
    5: UnsupportedError,
    6: LimitError,
    7: NotFoundError,
    8: NoSuchNamespaceError,
    9: NoSuchTableError,
    10: AlreadyExistsError,
    11: NamespaceNotEmptyError,
    12: CommitFailedException,
    13: CommitStateUnknownException,
    15: ForbiddenError,
}

# Where one status covers several of PyIceberg's classes, the native function's name decides.
_REFINED: tuple[tuple[type[Exception], tuple[str, ...], type[Exception]], ...] = (
    (AlreadyExistsError, ("output_",), FileTakenError),
    (AlreadyExistsError, ("namespace",), NamespaceAlreadyExistsError),
    (AlreadyExistsError, ("view",), ViewAlreadyExistsError),
    (AlreadyExistsError, ("commit",), CreationLostError),
    (AlreadyExistsError, ("table", "create"), TableAlreadyExistsError),
    (UnsupportedError, ("catalog_open",), UnsupportedSettingError),
    (NoSuchTableError, ("view",), NoSuchViewError),
)


def _from_status(status: int, message: str, function: str) -> Exception:
    general = _CLASSES.get(status, BergyError)
    for kind, words, refined in _REFINED:
        if kind is general and any(word in function for word in words):
            return refined(message)
    return general(message)
