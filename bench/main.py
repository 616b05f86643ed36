"""Measures bergy beside its peers, one process at a time, and checks their answers agree."""

import argparse
import fnmatch
import importlib
import json
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import chart
import report
from frame import ROOT, Bench, Workload, empty
from measure import measure

PREPARE = "-"
PEER_SECONDS = 90
# That of `timeout`, which also ends the programs that the case started.
TIMED_OUT = 124


def all_workloads() -> dict[str, Workload]:
    names = [module.name for module in pkgutil.iter_modules([str(ROOT / "bench" / "workloads")])]
    modules = [importlib.import_module(f"workloads.{name}") for name in names]
    return {workload.name: workload for module in modules for workload in module.WORKLOADS}


def in_child(bench: Bench, workload: str, case: str) -> report.Figures:
    empty(bench.scratch)
    # What an earlier case left unwritten would slow down this one's syncs.
    os.sync()
    settings = [f"--folder={bench.folder}", f"--scale={bench.scale}", f"--runs={bench.runs}"]
    argv = [sys.executable, __file__, *settings, f"--child={workload}/{case}"]
    if case != PREPARE and report.is_peer(case):
        argv = ["timeout", str(PEER_SECONDS), *argv]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    shutil.rmtree(bench.scratch, ignore_errors=True)
    if done.returncode == TIMED_OUT:
        return {"stopped_after_s": PEER_SECONDS}
    if done.returncode != 0:
        return {"error": f"status {done.returncode}: {done.stderr.strip()[-600:]}"}
    return dict(json.loads(done.stdout.splitlines()[-1]))


def be_child(bench: Bench, workload: Workload, case: str) -> None:
    if case == PREPARE:
        workload.prepare(bench)
        print("{}")
    else:
        print(json.dumps(measure(workload.cases[case](bench), bench.runs)))


def chosen_cases(workload: Workload, patterns: list[str]) -> list[str]:
    globs = [pattern if "/" in pattern else f"{pattern}/*" for pattern in patterns]
    names = {case: f"{workload.name}/{case}" for case in workload.cases}
    return [case for case, name in names.items() if any(fnmatch.fnmatch(name, g) for g in globs)]


def run_workload(bench: Bench, workload: Workload, cases: list[str]) -> dict[str, report.Figures]:
    prepared = in_child(bench, workload.name, PREPARE)
    if "error" in prepared:
        return {"preparation": prepared}
    return {case: in_child(bench, workload.name, case) for case in cases}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    cache = Path(os.environ.get("BERGY_INTEROP_CACHE", ROOT / "build"))
    parser.add_argument("patterns", nargs="*", default=["*"], help="globs: WORKLOAD[/PEER]")
    parser.add_argument("--folder", type=Path, default=cache / "bench", help="for the datasets")
    parser.add_argument("--scale", type=float, default=1, help="of the datasets; 0.01 is a trial")
    parser.add_argument("--runs", type=int, default=5, help="timed runs, after one warm-up")
    parser.add_argument("--json", type=Path, help="also write every figure to this file")
    parser.add_argument("--chart", type=Path, help="also draw the headlines in this SVG file")
    parser.add_argument("--list", action="store_true", help="name the workloads and their peers")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    bench = Bench(args.folder.resolve(), args.scale, args.runs)
    workloads = all_workloads()
    if args.child:
        name, case = args.child.split("/")
        be_child(bench, workloads[name], case)
        return 0
    results: report.Results = {}
    for workload in workloads.values():
        cases = chosen_cases(workload, args.patterns)
        if cases and args.list:
            print(f"{workload.name}: {' '.join(cases)}")
        elif cases:
            results[workload.name] = run_workload(bench, workload, cases)
            print("\n".join(report.section(workload, results)), flush=True)
            if args.json:
                args.json.write_text(json.dumps(results, indent=1))
    if args.chart:
        args.chart.write_text("\n".join(chart.lines(workloads, results)) + "\n")
    return any(True for cases in results.values() for _ in report.faults(cases))


if __name__ == "__main__":
    sys.exit(main())
