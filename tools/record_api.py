"""Describes what programs may rely on, a fact to a line, and adds new facts to tests/release/.

A fact is never removed: a test fails if one stops being true.
"""

import ast
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator

ROOT = Path(__file__).resolve().parents[1]
RECORDS = ROOT / "tests" / "release"
STANDARD_TYPES = "bool size_t int32_t uint32_t int64_t uint64_t".split()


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


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def parameter_facts(name: str, arguments: ast.arguments) -> Iterator[str]:
    placed = [each.arg for each in [*arguments.posonlyargs, *arguments.args]]
    first_optional = len(placed) - len(arguments.defaults)
    yield f"{name} needs {first_optional}"
    for index, parameter in enumerate(placed):
        if parameter not in ("self", "cls") and is_public(parameter):
            yield f"{name} {index} {parameter}"
    for keyword, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield f"{name} {keyword.arg}{'=' if default else ''}"


def scope_facts(scope: str, body: list[ast.stmt]) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.ClassDef) and is_public(node.name):
            yield f"{scope}.{node.name}"
            yield from scope_facts(f"{scope}.{node.name}", node.body)
        elif isinstance(node, ast.FunctionDef) and is_public(node.name):
            yield from parameter_facts(f"{scope}.{node.name}", node.args)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name) and not target.id.startswith("_"):
                yield f"{scope}.{target.id}"


def python_facts() -> Iterator[str]:
    for path in sorted(ROOT.glob("python/bergy/**/*.py")):
        parts = path.relative_to(ROOT / "python").with_suffix("").parts
        if all(map(is_public, parts)):
            module = ".".join(parts).removesuffix(".__init__")
            yield from scope_facts(module, ast.parse(path.read_text()).body)


FACTS = {"c": c_facts, "command": command_facts, "python": python_facts}


def recorded(kind: str) -> set[str]:
    path = RECORDS / f"{kind}.txt"
    return set(path.read_text().splitlines()) if path.exists() else set()


if __name__ == "__main__":
    for kind, facts in FACTS.items():
        lines = sorted(recorded(kind) | set(facts()))
        (RECORDS / f"{kind}.txt").write_text("".join(f"{line}\n" for line in lines))
