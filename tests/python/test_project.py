"""The install, the example, the demo, and the checks of layers, imports and hints."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest


def run(*args, **options):
    done = subprocess.run(list(map(str, args)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["cmake", "deb"])
def prefix(request, root, tmp_path_factory):
    """The optimised build, installed or unpacked from its package, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    if request.param == "cmake":
        run("cmake", "--install", root / "build", "--prefix", folder / "usr")
    else:
        run("cpack", "-B", folder, cwd=root / "build")
        [package] = folder.glob("bergy_*.deb")
        assert "libzstd1" in run("dpkg-deb", "--field", package, "Depends")
        run("dpkg-deb", "--extract", package, folder)
    return (folder / "usr").rename(folder / "moved")


def check_example(program, folder, library):
    (folder / "in.csv").write_text("id,total\n1,50\n2,150\n")
    env = {**os.environ, "LD_LIBRARY_PATH": str(library)}
    for count in (1, 2):
        said = run(program, "lake", "in.csv", "total > 100", cwd=folder, env=env)
        assert said == f"{count} rows match\n"


def test_the_installed_command_works_with_its_own_library(prefix, tmp_path):
    assert re.search(rf"libbergy\.so\.0 => {prefix}/", run("ldd", prefix / "bin/bergy"))
    run(prefix / "bin/bergy", "append", "db.t", "-", "--create", input="id\n7\n", cwd=tmp_path)
    assert run(prefix / "bin/bergy", "scan", "db.t", cwd=tmp_path) == "id\n7\n"
    assert (prefix / "share/man/man1/bergy.1").stat().st_size > 10_000


def test_the_library_exports_what_the_headers_declare(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"^BERGY_API[^;(]*\b(bergy_\w+)\(", headers, re.MULTILINE))
    symbols = run("nm", "-DP", "--defined-only", next(prefix.rglob("libbergy.so")))
    assert {line.split()[0] for line in symbols.splitlines()} == declared


def test_the_example_builds_with_pkg_config(root, prefix, tmp_path):
    folder = next(prefix.rglob("bergy.pc")).parent
    env = {**os.environ, "PKG_CONFIG_PATH": str(folder)}
    flags = run("pkg-config", "--cflags", "--libs", "bergy", env=env).split()
    run("cc", "-std=c11", root / "examples/append_and_scan.c", *flags, "-o", tmp_path / "example")
    check_example(tmp_path / "example", tmp_path, folder.parent)


def test_the_example_builds_with_cmake(root, prefix, tmp_path):
    run("cmake", "-S", root / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    check_example(tmp_path / "append_and_scan", tmp_path, "")


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c11"), ("c++", "-xc++", "-std=c++11")])
def test_each_header_compiles_alone(prefix, compiler):
    strict = ("-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only")
    use = "int main(void) { bergy_runtime r = BERGY_INIT(bergy_runtime); return (int)r.threads; }"
    headers = list((prefix / "include").rglob("*.h"))
    assert headers
    for header in headers:
        run(*compiler, *strict, "-I", prefix / "include", "-include", header, "-", input=use)


def test_the_demo_leaves_the_configured_catalog_alone(root, bergy):
    env = bergy.environment({"BERGY_CATALOG__DEFAULT__URI": f"sqlite:///{bergy.folder}/mine.db"})
    said = run(root / "examples/demo.sh", bergy.program, "demo", cwd=bergy.folder, env=env)
    assert "Wrote 120,000 rows to before.parquet" in said
    assert [path.name for path in bergy.folder.iterdir()] == ["demo"]


def test_the_layer_check_finds_each_kind_of_fault(root, tmp_path):
    sources = {
        "src/base/low.c": '#include "scan/high.h"\nint low(void) { return high(); }',
        "src/scan/high.h": "int high(void);",
        "src/scan/high.c": "int other(void); int high(void) { return other(); }",
        "src/scan/other.c": '#include "high.h"\nint other(void) { return high(); }',
        "src/format/parquet/reader.h": "",
        "src/load/typed.h": '#include "format/parquet/reader.h"',
        "src/scan/read.h": '#include "format/parquet/reader.h"',
        "src/os/disk.h": "#include <sys/vfs.h>\n#ifdef __linux__\n#define SYNC fsync\n#endif",
        "src/io/disk.h": "#include <sys/vfs.h>\n#ifdef __linux__\n#define SYNC fsync\n#endif",
        "src/io/words.h": '/* syncfs */\n#define A "fsync"\n#define B "libz.so.1"',
        "src/io/tags.h": "struct twice;\nenum once { ONCE }; /* struct once { */",
        "src/io/one.c": "struct twice { int a; }; struct local { int a; };",
        "src/io/two.c": "union twice { int a; }; struct local { int a; };",
        "cli/tags.h": "struct once { int a; };",
        "cli/main.c": '#include "../src/scan/high.h"\nint main(void) { return high(); }',
    }
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    commands = [
        {"directory": str(tmp_path), "file": name, "command": f"cc -Isrc -o {name}.o -c {name}"}
        for name in sources
        if name.endswith(".c")
    ]
    for entry in commands:
        run(*entry["command"].split(), cwd=tmp_path)
    (tmp_path / "compile_commands.json").write_text(json.dumps(commands))
    check = [sys.executable, root / "tools/check_layers.py", "."]
    done = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    *faults, circle = done.stdout.splitlines()
    assert faults == [
        "src/base/low.c includes src/scan/high.h",
        "src/scan/read.h includes src/format/parquet/reader.h",
        "cli/main.c includes src/scan/high.h",
        "src/io/disk.h names <sys/vfs.h>, which belongs in src/os",
        "src/io/disk.h names __linux__, which belongs in src/os",
        "src/io/disk.h names fsync, which belongs in src/os",
        'src/io/words.h names "libz.so.1", which belongs in src/os',
        "the tag twice is defined in src/io/one.c and src/io/two.c",
        "src/base/low.c uses high of src/scan/high.c",
        "cli/main.c uses high of src/scan/high.c",
    ]
    assert "src/scan/high.c (other)" in circle and "src/scan/other.c (high)" in circle


def test_the_package_has_no_import_circle(root):
    run(sys.executable, root / "tools/check_imports.py", root / "python/bergy")


@pytest.mark.parametrize(
    ("source", "is_circle"),
    [
        ("import top.user", True),
        ("def later():\n    from . import user", True),
        ("from top.sub.leaf import name", True),  # It runs top.sub first.
        ("if TYPE_CHECKING:\n    pass\nelse:\n    from top.user import name", True),
        ("if TYPE_CHECKING:\n    from top.user import name", False),
        ("from top import name", False),
    ],
)
def test_the_import_check_finds_each_kind_of_circle(root, tmp_path, source, is_circle):
    sources = {
        "__init__.py": "",
        "used.py": source,
        "user.py": "from top import used",
        "sub/__init__.py": "import top.user",
        "sub/leaf.py": "",
    }
    (tmp_path / "top/sub").mkdir(parents=True)
    for name, text in sources.items():
        (tmp_path / "top" / name).write_text(text)
    check = [sys.executable, root / "tools/check_imports.py", tmp_path / "top"]
    done = subprocess.run(check, capture_output=True, text=True)
    assert (done.returncode, done.stdout.startswith("a circle: ")) == (is_circle, is_circle)


def test_the_library_names_no_flag_and_each_front_has_every_hint(root):
    run(sys.executable, "tools/check_hints.py", cwd=root)


@pytest.mark.parametrize(
    ("file", "addition", "fault"),
    [
        ("src/a.c", 'f("pass --delimiter");', "src/a.c:1: a string names --delimiter"),
        ("src/a.c", 'f(\'"\', "pass -"\n  "-on");', "src/a.c:1: a string names --on"),
        ("src/a.c", 'f("pass --%s", name);', "src/a.c:1: a string names --%"),
        ("src/a.c", "f(\"run 'bergy claim'\");", "src/a.c:1: a string names bergy claim"),
        ("src/a.c", 'bg_hint("bergy_table_plan");', "a name that is not from"),
        ("src/a.c", '/* "--on" */ f("bergy cannot", n--);', None),
        ("src/base/hint.h", '"bergy_table_plan"', "cli/output/hints.c: there is no hint for"),
        ("src/base/hint.h", '"bergy_table_plan"', "python/native/hints.c: there is no hint for"),
        ("src/base/hint.h", '"bergy_runtime.cores"', "no public header has bergy_runtime.cores"),
        ("cli/output/hints.c", '"bergy_table_plan"', "the library never names bergy_table_plan"),
    ],
)
def test_the_hint_check_finds_each_kind_of_fault(root, tmp_path, file, addition, fault):
    shutil.copytree(root / "include", tmp_path / "include")
    fronts = ("cli/output/hints.c", "python/native/hints.c")
    for name in ("src/base/hint.h", "tests/release/command.txt", *fronts):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(root / name, tmp_path / name)
    with (tmp_path / file).open("a") as source:
        source.write(addition)
    check = [sys.executable, root / "tools/check_hints.py"]
    done = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == (1 if fault else 0)
    assert fault in done.stdout if fault else done.stdout == ""
