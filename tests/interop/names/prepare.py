"""Makes a scratch copy of the tests that count, with their checks of wording taken out."""

import ast
import re
from pathlib import Path

from . import rule

# Where the release's tests expect the REST catalog and the bucket of their Docker setup.
THEIR_SERVER = "http://localhost:8181"
THEIR_WAREHOUSE = "s3://warehouse"


class WordingAside(ast.NodeTransformer):
    """A test still needs its exception or warning, and the class of it, but not the message."""

    def __init__(self) -> None:
        self._caught: set[str] = set()

    def visit_With(self, node: ast.With) -> ast.AST:
        for item in node.items:
            call = item.context_expr
            if re.match(r"pytest\.(raises|warns)\(", ast.unparse(call)):
                call.keywords = [each for each in call.keywords if each.arg != "match"]
                if item.optional_vars:
                    self._caught.add(ast.unparse(item.optional_vars))
        return self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        text = ast.unparse(node.test)
        reads_message = any(
            re.search(rf"\b((str|repr)\({name}\b|{name}\.(value\.args|match|exconly))", text)
            for name in self._caught
        )
        return ast.Pass() if reads_message or "caplog.text" in text else node


def without_idle_spark(tree: ast.Module) -> ast.Module:
    """Many tests ask for Spark, and never use it."""
    for node in tree.body:
        used = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        if (
            isinstance(node, ast.FunctionDef)
            and node.name.startswith("test_")
            and "spark" not in used
        ):
            node.args.args = [each for each in node.args.args if each.arg != "spark"]
    return tree


def each_alone(node: ast.Import | ast.ImportFrom, file: rule.File) -> list[ast.stmt]:
    """A name that bergy lacks fails the tests that use it, and not the whole file."""
    source = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
    kept = []
    for alias in node.names:
        line = f"{source}import {ast.unparse(alias)}"
        [full_name] = rule.imports(iter(ast.parse(line).body)).values()
        if full_name.startswith("pyiceberg."):
            line = f"try: {line}\nexcept ImportError: pass"
        if file.allows_import(full_name):
            kept += ast.parse(line).body
    return kept


def kept_of(body: list[ast.stmt], file: rule.File) -> list[ast.stmt]:
    kept = []
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            kept += each_alone(node, file)
        elif isinstance(node, ast.ClassDef) and node.name.startswith("Test"):
            node.body = kept_of(node.body, file) or [ast.Pass()]
            kept.append(node)
        elif file.counts(node):
            kept.append(WordingAside().visit(node))
    return kept


def prepare(release: Path, folder: Path, server: str, warehouse: str) -> None:
    tests = release / "tests"
    provision = (release / "dev/provision.py").read_text()
    spark_tables = set(re.findall(r"(?<=default\.)\w+|test_\w+", provision))
    shared = rule.File(ast.parse((tests / "conftest.py").read_text()), None, spark_tables)
    for path in tests.rglob("*.py"):
        name = path.relative_to(tests).as_posix()
        if rule.OTHER_FILES.match(name):
            continue
        text = path.read_text().replace(THEIR_SERVER, server).replace(THEIR_WAREHOUSE, warehouse)
        tree = without_idle_spark(ast.parse(text))
        file = rule.File(tree, shared, spark_tables)
        kept = "\n".join(ast.unparse(node) for node in kept_of(tree.body, file))
        copy = folder / "tests" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        # Annotations may name what was left out.
        copy.write_text(f"from __future__ import annotations\n{kept}\n")
