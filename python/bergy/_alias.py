"""Standing in for PyIceberg, for the libraries that import it."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING

# Importing it takes longer than the rest of `import bergy`, and a loader need not derive from it.
if TYPE_CHECKING:
    from importlib.abc import Loader
else:
    Loader = object

_THEIRS = "pyiceberg"
# The release whose names bergy has. Libraries choose their calls by it.
_THEIR_VERSION = "0.12.0"


class _Alias(Loader):
    """Gives bergy's own modules, so that a class is the same under both names."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname.partition(".")[0] != _THEIRS:
            return None
        if fullname == _THEIRS:
            return ModuleSpec(fullname, self, is_package=True)
        ours = "bergy" + fullname.removeprefix(_THEIRS)
        try:
            module = import_module(ours)
        except ModuleNotFoundError as error:
            if error.name != ours:
                raise
            raise ModuleNotFoundError(
                f"bergy stands in for PyIceberg here, and has no '{fullname}'. If Polars, Daft or "
                "Ray wants it, call to_lazy_polars(), to_daft() or to_ray() of table.scan()",
                name=fullname,
            ) from None
        return ModuleSpec(fullname, self, loader_state=module)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ is not None and module.__spec__.loader_state is not None:
            sys.modules[module.__name__] = module.__spec__.loader_state
        else:
            vars(module)["__version__"] = _THEIR_VERSION


def install_as_pyiceberg() -> None:
    """From here on, `import pyiceberg` gives bergy, in this process.

    Call it before any library has imported PyIceberg. Calling it again does nothing.
    """
    if any(isinstance(finder, _Alias) for finder in sys.meta_path):
        return
    if _THEIRS in sys.modules:
        raise RuntimeError(
            "PyIceberg has been imported already, and its objects do not mix with bergy's: "
            "call bergy.install_as_pyiceberg() before importing the libraries that use it"
        )
    sys.meta_path.insert(0, _Alias())
