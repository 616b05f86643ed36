"""Checks that each public function and class of the Python package can be understood from `help`.

Each needs a docstring, which a method may inherit, and a function needs a return type that is not
`Any`. Public is what tools/record_api.py records. Usage: check_docstrings.py
"""

import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def function_of(member: Any) -> Any:
    """What a property or a class method wraps."""
    for name in ("fget", "func", "__func__"):
        member = getattr(member, name, member)
    return member


def is_ours(value: Any) -> bool:
    return str(getattr(value, "__module__", "")).startswith("bergy")


def function_faults(function: Any, namesakes: list[Any]) -> Iterator[str]:
    where = f"{function.__module__}.{function.__qualname__}"
    if not any(function_of(each).__doc__ for each in namesakes):
        yield f"{where} has no docstring"
    result = inspect.formatannotation(function.__annotations__.get("return", Any))
    if re.search(r"(^|\| )(typing\.)?Any($| \|)", result.strip("'")):
        yield f"{where} has no precise return type"


def class_faults(kind: type) -> Iterator[str]:
    if not kind.__doc__:
        yield f"{kind.__module__}.{kind.__qualname__} has no docstring"
    for name in dir(kind):
        namesakes = [vars(base)[name] for base in kind.__mro__ if name in vars(base)]
        function = function_of(namesakes[0]) if namesakes else None
        if not name.startswith("_") and inspect.isfunction(function) and is_ours(function):
            yield from function_faults(function, namesakes)


def faults() -> Iterator[str]:
    for path in ROOT.glob("python/bergy/**/*.py"):
        name = ".".join(path.relative_to(ROOT / "python").with_suffix("").parts)
        name = name.removesuffix(".__init__")
        module = None if "._" in name else importlib.import_module(name)
        for value in (getattr(module, each) for each in getattr(module, "__all__", ())):
            if isinstance(value, type) and is_ours(value):
                yield from class_faults(value)
            elif inspect.isfunction(value):
                yield from function_faults(value, [value])


def main() -> int:
    sys.path.insert(0, str(ROOT / "build" / "python"))
    found = sorted(set(faults()))
    print("\n".join(found) or "No docstring or return type is missing.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
