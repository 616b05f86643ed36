"""Describes what programs may rely on, a fact to a line, and adds new facts to tests/release/.

A fact is never removed: a test fails if one stops being true.
"""

import importlib
import inspect
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator

ROOT = Path(__file__).resolve().parents[1]
RECORDS = ROOT / "tests" / "release"
STANDARD_TYPES = "bool size_t int32_t uint32_t int64_t uint64_t".split()
SPECIAL_METHODS = "__init__ __enter__ __iter__ __len__ __getitem__ __arrow_c_stream__".split()
NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def parse_headers() -> Any:
    """The standard headers are left out, and their types stand as names."""
    texts = [path.read_text() for path in sorted(ROOT.glob("include/**/*.h"))]
    bodies = {re.findall(r"#ifndef (\w+)", text)[0]: text for text in texts}

    def expand(text: str) -> str:
        def included(match: re.Match[str]) -> str:
            guard = re.sub(r"\W", "_", match[1]).upper()
            return expand(bodies.pop(guard, ""))

        return re.sub(r'#include [<"](.*)[>"]', included, text)

    source = "".join(expand(f'#include "{guard}"\n') for guard in list(bodies))
    argv = ["cc", "-E", "-P", "-U__GNUC__", "-"]
    code = subprocess.run(argv, input=source, capture_output=True, text=True, check=True).stdout
    return CParser().parse("".join(f"typedef int {name};" for name in STANDARD_TYPES) + code)


def type_text(node: Any) -> str:
    """Without the names of parameters, which no caller depends on."""

    def forget_names(part: Any) -> None:
        if isinstance(part, c_ast.TypeDecl):
            part.declname = None
        for child in part:
            forget_names(child)

    forget_names(node)
    return str(c_generator.CGenerator().visit(node))


def struct_facts(struct: Any) -> Iterator[str]:
    """The order and types of its fields fix a struct's layout on any one platform."""
    for index, field in enumerate(struct.decls):
        yield f"struct {struct.name} {index} {field.name}: {type_text(field.type)}"
    if struct.decls[0].name != "struct_size" and struct.name != "bergy_view_version":
        yield f"struct {struct.name} has {len(struct.decls)} fields"


def c_facts() -> Iterator[str]:
    for node in parse_headers().ext[len(STANDARD_TYPES) :]:
        node = node.decl if isinstance(node, c_ast.FuncDef) else node
        inner = node.type if isinstance(node.type, c_ast.Struct) else node.type.type
        if isinstance(inner, c_ast.Enum):
            for item in inner.values.enumerators:
                yield f"enum {inner.name} {item.name} = {item.value.value}"
        elif isinstance(inner, c_ast.Struct):
            yield from struct_facts(inner) if inner.decls else [f"struct {inner.name}"]
        else:
            yield f"{node.name}: {type_text(node.type)}"


def command_facts() -> Iterator[str]:
    argv = [str(ROOT / "build" / "bergy"), "completions", "fish"]
    script = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
    for command, offers in re.findall(r"case '(.*?)';.*\n((?: {8}'.*\n)*)", script):
        yield from (f"{command} {word}" for word in re.findall(r"^ +'([^:]*):", offers, re.M))


def parameter_facts(name: str, function: Any) -> Iterator[str]:
    """No parameter may move or go, nor become needed."""
    parameters = inspect.signature(function).parameters.values()
    needed = [each.name for each in parameters if each.default is each.empty and each.kind in NAMED]
    if "handle" in needed:  # Only the package itself has one to pass.
        return
    yield f"{name}({', '.join(needed)})"
    for index, each in enumerate(parameters):
        if each.default is not each.empty and not each.name.startswith("_"):
            yield f"{name} {each.name}{'' if each.kind is each.KEYWORD_ONLY else f' at {index}'}"


def value_facts(name: str, value: Any) -> Iterator[str]:
    function = getattr(value, "__func__", value)
    if inspect.isfunction(function):
        yield from parameter_facts(name, function)
    else:
        yield name


def class_facts(name: str, kind: type) -> Iterator[str]:
    """What a class inherits from a public one is recorded there."""
    members: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        module = sys.modules[base.__module__]
        if base is not kind and base.__name__ in getattr(module, "__all__", ()):
            members.clear()
            yield f"{name} is a {base.__name__}"
        elif base.__module__.startswith("bergy"):
            members |= dict.fromkeys(inspect.get_annotations(base)) | vars(base)
        elif issubclass(base, Exception):
            yield f"{name} is a {base.__name__}"
    for member, value in members.items():
        if not member.startswith("_") or member in SPECIAL_METHODS:
            yield from value_facts(f"{name}.{member}", value)


def python_facts() -> Iterator[str]:
    for path in ROOT.glob("python/bergy/**/*.py"):
        name = ".".join(path.relative_to(ROOT / "python").parts).removesuffix(".py")
        name = name.removesuffix(".__init__")
        module = None if "._" in name else importlib.import_module(name)
        for exported in getattr(module, "__all__", ()):
            value = getattr(module, exported)
            yield from value_facts(f"{name}.{exported}", value)
            if isinstance(value, type) and (value.__module__, value.__name__) == (name, exported):
                yield from class_facts(f"{name}.{exported}", value)


FACTS = {"c": c_facts, "command": command_facts, "python": python_facts}


def recorded(kind: str) -> set[str]:
    path = RECORDS / f"{kind}.txt"
    return set(path.read_text().splitlines()) if path.exists() else set()


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "build" / "python"))
    for kind, facts in FACTS.items():
        lines = sorted(recorded(kind) | set(facts()))
        (RECORDS / f"{kind}.txt").write_text("".join(f"{line}\n" for line in lines))
