"""Prints how many lines of each folder of src/ ran in a build with --coverage."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
LEAST_PERCENT = 90


def line_counts(build: Path) -> Counter[tuple[Path, int]]:
    """A line of a header counts once, however many files include it."""
    notes = sorted(build.glob("CMakeFiles/bergy_core.dir/**/*.gcno"))
    argv = ["gcov", "--json-format", "--stdout", *map(str, notes)]
    reports = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
    counts: Counter[tuple[Path, int]] = Counter()
    for report in map(json.loads, reports.splitlines()):
        for file in report["files"]:
            if (path := Path(file["file"])).is_relative_to(SOURCE):
                for line in file["lines"]:
                    counts[path.relative_to(SOURCE), line["line_number"]] += line["count"]
    return counts


def main(build: Path) -> int:
    lines: Counter[str] = Counter()
    run: Counter[str] = Counter()
    for (path, _), count in line_counts(build).items():
        for folder in ("src", f"src/{path.parts[0]}"):
            lines[folder] += 1
            run[folder] += count > 0
    for folder, total in sorted(lines.items()):
        print(f"{folder:14}{run[folder]:7,} of {total:6,} {run[folder] / total:7.1%}")
    return 100 * run["src"] <= LEAST_PERCENT * lines["src"]


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
