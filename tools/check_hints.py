"""Checks that the library's strings name no flag or command, and that each front has every hint.

Run it at the root of the project.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

NAMES = Path("src/base/hint.h")
FRONTS = (Path("cli/output/hints.c"), Path("python/native/hints.c"))
RECORDED_COMMANDS = Path("tests/release/command.txt")

# Each may stand in its file: it is another program's flag, no flag, or a documented result.
ALLOWED = {
    "src/io/auth/aws.c": "export-credentials --profile",
    "src/io/access.c": "^--table-s3$",
    "src/load/text/inflate.c": "zstd -d --long",
    "src/maintain/report/page.c": r"var\(--|--\w+:#",
    "src/maintain/report/report.c": "<code>bergy maintain</code>",
    "src/maintain/report/survey.c": "^ --(strategy |sort-by |tiered$)",
    "src/serve/pages/frame.c": r"var\(--",
}

STRING = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"/\*.*?\*/|//[^\n]*|'(?:[^'\\]|\\.)*'|{STRING}(?:[\s\\]*{STRING})*", re.DOTALL)


def strings(source: str) -> Iterator[tuple[int, str]]:
    """Gives each string with its line. Literals that follow one another are one string."""
    for token in TOKEN.finditer(source):
        if token[0].startswith('"'):
            text = "".join(part[1:-1] for part in re.findall(STRING, token[0]))
            yield source.count("\n", 0, token.start()) + 1, text


def faults_of_sources() -> Iterator[str]:
    commands = {line.split()[1] for line in RECORDED_COMMANDS.read_text().splitlines()}
    words = "|".join(sorted(word for word in commands if word[0].isalpha()))
    forbidden = re.compile(rf"--[a-z%][\w-]*|\bbergy (?:{words})\b")
    for path in sorted(Path("src").rglob("*.[ch]")):
        source = path.read_text()
        allowed = ALLOWED.get(path.as_posix())
        for line, text in strings(source):
            if found := forbidden.search(re.sub(allowed, "", text) if allowed else text):
                yield f"{path}:{line}: a string names {found[0]}: take the words from {NAMES}"
        if re.search(r'\bbg_hint\w*\(\s*"', source):
            yield f"{path}: a hint has a name that is not from {NAMES}"


def faults_of_names() -> Iterator[str]:
    names = {text for _, text in strings(NAMES.read_text()) if text.startswith("bergy_")}
    headers = [set(re.findall(r"\w+", path.read_text())) for path in Path("include").rglob("*.h")]
    for name in sorted(names):
        if not any(words.issuperset(name.split(".")[:2]) for words in headers):
            yield f"{NAMES}: no public header has {name}"
    for front in FRONTS:
        known = {text for _, text in strings(front.read_text()) if text.startswith("bergy_")}
        yield from (f"{front}: there is no hint for {name}" for name in sorted(names - known))
        yield from (f"{front}: the library never names {name}" for name in sorted(known - names))


def main() -> int:
    faults = [*faults_of_sources(), *faults_of_names()]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
