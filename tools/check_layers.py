"""Checks the project's structure. Usage: check_layers.py BUILD_FOLDER

- A folder of src/ includes and calls only itself and the folders before it.
- The command includes nothing of src/, and the public headers only each other.
- Only src/os names a header, a macro or a call that differs between systems.
- A table's files are read and written through the table of formats, not by Parquet's own calls.
- No source files use each other in a circle.
- A struct, union or enum tag that a header names has one definition.

Calls are read from the symbols of the built objects, so that those made through a public
header count too.
"""

import graphlib
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = (
    "os base encoding geo io schema column expr compute format metadata load catalog scan write "
    "table maintain lake copy api serve"
).split()
FRONTS = ("cli", "examples", "include", "python")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)

# Outside src/os, a header in angle brackets must be one of these, which every system has.
PORTABLE_HEADERS = """
    assert ctype errno float inttypes limits locale math signal stdalign stdarg stdatomic stdbool
    stddef stdint stdio stdlib string time wchar wctype
    arpa/inet dirent fcntl fnmatch ftw glob iconv netdb netinet/in netinet/tcp poll pthread sched
    search strings sys/ioctl sys/socket sys/stat sys/types sys/wait unistd
""".split()
LIBRARY_HEADERS = r"""
    bergy/.* brotli/.* curl/.* openssl/.* Python expat geos_c immintrin libdeflate libpq-fe lz4.*
    microhttpd mysql snappy-c sql sqlext sqlite3 yaml zip zlib zstd.*
""".split()
ALLOWED_HEADER = re.compile(rf"({'|'.join(PORTABLE_HEADERS + LIBRARY_HEADERS)})\.h")
# What those headers offer only on some systems, or with another meaning on some.
SYSTEM_NAMES = r"""
    __linux\w* __gnu_linux__ __APPLE__ __MACH__ __GLIBC\w* __unix\w* __\w+BSD__ _WIN\d+ _\w+_SOURCE
    fsync fdatasync syncfs sync_file_range F_FULLFSYNC F_BARRIERFSYNC F_NOCACHE F_OFD_\w+
    renameat2 copy_file_range sendfile splice \w*fallocate posix_fadvise f?statfs
    O_TMPFILE O_DIRECT O_PATH O_NOATIME AT_EMPTY_PATH st_[amc]tim st_\w+timespec statx
    getrandom getentropy arc4random\w* sysconf sched_[gs]etaffinity sched_getcpu environ
    secure_getenv syscall gettid pipe2 dup3 accept4 ppoll POLLRDHUP \w+_np
    pthread_condattr_setclock pthread_barrier_\w+ pthread_spin_\w+ pthread_mutex_timedlock
    clock_nanosleep CLOCK_BOOTTIME CLOCK_\w+_COARSE SOCK_NONBLOCK SOCK_CLOEXEC MSG_NOSIGNAL MSG_MORE
    SO_NOSIGPIPE TCP_KEEP\w+ TCP_CORK strerror_r memrchr mempcpy rawmemchr strchrnul strverscmp
    qsort_r tdestroy fopencookie funopen reallocarray explicit_bzero HOST_NAME_MAX
""".split()
SYSTEM_NAME = re.compile(rf"\b(?:{'|'.join(SYSTEM_NAMES)})\b")
SYSTEM_FILE = re.compile(r'"(?:/proc/|/sys/).*"|".*\.(?:so|dylib)[.\d]*"')
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
TAG = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*(\{?)")

# For each file, the files that it uses, with one of the symbols by which it does.
Uses = dict[Path, dict[Path, str]]


def skips_the_formats(user: Path, used: Path) -> bool:
    """src/load is exempt, since it reads and writes users' files, which belong to no table."""
    is_own = used.is_relative_to("src/format/parquet") or used.match("src/format/avro/reader.?")
    return is_own and user.parts[1] not in ("format", "load")


def may_use(user: Path, used: Path) -> bool:
    if user.parts[0] != "src":
        return used.parts[0] in (user.parts[0], "include")
    if used.parts[0] != "src":
        return used.parts[0] == "include"
    if skips_the_formats(user, used):
        return False
    known = user.parts[1] in LAYERS and used.parts[1] in LAYERS
    return known and LAYERS.index(used.parts[1]) <= LAYERS.index(user.parts[1])


def included_files(root: Path, file: Path) -> Iterator[Path]:
    for name in INCLUDE.findall(file.read_text()):
        for folder in (file.parent, root / "include", root / "src", root / "cli"):
            if (folder / name).is_file():
                yield (folder / name).resolve().relative_to(root)
                break


def include_faults(root: Path) -> Iterator[str]:
    for folder in sorted((root / "src").iterdir()):
        if folder.name not in LAYERS:
            yield f"src/{folder.name} is not a layer"
    for top in ("src", *FRONTS):
        for file in sorted((root / top).rglob("*.[ch]")):
            user = file.relative_to(root)
            for used in included_files(root, file):
                if not may_use(user, used):
                    yield f"{user} includes {used}"


def system_words(text: str) -> Iterator[str]:
    """Yields what ties a C source to one system. Comments do not count."""
    code = COMMENT_OR_LITERAL.sub(" ", text)
    for header in re.findall(r"^\s*#\s*include\s*<(.+)>", code, re.MULTILINE):
        if not ALLOWED_HEADER.fullmatch(header):
            yield f"<{header}>"
    yield from SYSTEM_NAME.findall(code)
    yield from filter(SYSTEM_FILE.fullmatch, COMMENT_OR_LITERAL.findall(text))


def system_faults(root: Path) -> Iterator[str]:
    for top in ("src", "cli", "include", "python"):
        for file in sorted((root / top).rglob("*.[ch]")):
            if not file.is_relative_to(root / "src/os"):
                for word in dict.fromkeys(system_words(file.read_text())):
                    yield f"{file.relative_to(root)} names {word}, which belongs in src/os"


def tag_faults(root: Path) -> Iterator[str]:
    """The library and each front are checked apart, since they share only the public headers."""
    for top in ("src", "cli", "python"):
        in_headers: set[str] = set()
        definers: dict[str, list[str]] = {}
        for file in sorted([*(root / "include").rglob("*.h"), *(root / top).rglob("*.[ch]")]):
            for tag, brace in TAG.findall(COMMENT_OR_LITERAL.sub(" ", file.read_text())):
                if file.suffix == ".h":
                    in_headers.add(tag)
                if brace:
                    definers.setdefault(tag, []).append(str(file.relative_to(root)))
        for tag, files in definers.items():
            if tag in in_headers and len(files) > 1:
                yield f"the tag {tag} is defined in {' and '.join(files)}"


def objects(root: Path, build: Path) -> Iterator[tuple[Path, Path]]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve().relative_to(root)
        words = shlex.split(entry["command"])
        if source.parts[0] in ("src", "cli"):
            yield source, Path(entry["directory"]) / words[words.index("-o") + 1]


def read_uses(root: Path, build: Path) -> Uses:
    owners: dict[str, Path] = {}
    wanted: list[tuple[Path, str]] = []
    for source, compiled in objects(root, build):
        for line in subprocess.check_output(["nm", "-gP", compiled], text=True).splitlines():
            symbol, kind = line.split()[:2]
            if kind == "U":
                wanted.append((source, symbol))
            else:
                owners[symbol] = source
    if not owners:
        sys.exit(f"{build} has no objects to check")
    uses: Uses = {}
    for source, symbol in wanted:
        if symbol in owners:
            uses.setdefault(source, {})[owners[symbol]] = symbol
    return uses


def call_faults(uses: Uses) -> Iterator[str]:
    for user, targets in uses.items():
        for used, symbol in targets.items():
            is_public_call = user.parts[0] in FRONTS and symbol.startswith("bergy_")
            if not is_public_call and not may_use(user, used):
                yield f"{user} uses {symbol} of {used}"


def circle_faults(uses: Uses) -> Iterator[str]:
    """Takes an edge out of `uses` for each circle that it reports."""
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            files = error.args[1][::-1]
            steps = [f"{a} ({uses[a][b]})" for a, b in zip(files, files[1:], strict=False)]
            yield f"a circle: {' -> '.join(steps)} -> {files[0]}"
            del uses[files[0]][files[1]]


def check(root: Path, build: Path) -> list[str]:
    uses = read_uses(root, build)
    in_text = [*include_faults(root), *system_faults(root), *tag_faults(root)]
    return [*in_text, *call_faults(uses), *circle_faults(uses)]


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    faults = check(Path.cwd().resolve(), Path(sys.argv[1]))
    print("\n".join(faults) or "The layers are in order.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
