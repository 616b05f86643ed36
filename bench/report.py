"""Judging the results of a run, and printing them as Markdown."""

import fnmatch
from collections.abc import Iterator
from typing import Any

from frame import Faster, Under, Workload

Figures = dict[str, Any]
Results = dict[str, dict[str, Figures]]

MEANINGS = {"wall_ms": "as fast as", "peak_mib": "less memory than", "output_bytes": "smaller than"}


def is_peer(case: str) -> bool:
    return not case.startswith(("bergy", "floor"))


def faults(cases: dict[str, Figures]) -> Iterator[str]:
    """What makes a workload's figures worthless: a failure, or answers that differ."""
    for name, figures in cases.items():
        if "error" in figures:
            yield f"{name} failed: {figures['error']}"
    answers = {name: figures["answer"] for name, figures in cases.items() if "answer" in figures}
    if len(set(map(repr, answers.values()))) > 1:
        yield f"the answers differ: {answers}"


def rivals(goal: Faster, workload: str, results: Results) -> dict[str, float]:
    other, _, pattern = goal.than.rpartition("/")
    return {
        f"{other}/{name}" if other else name: figures[goal.figure]
        for name, figures in results.get(other or workload, {}).items()
        if goal.figure in figures
        and not fnmatch.fnmatch(name, goal.but)
        and (is_peer(name) if pattern == "*" else fnmatch.fnmatch(name, pattern))
    }


def judge(goal: Faster | Under, workload: str, results: Results) -> tuple[bool, str] | None:
    """Whether the goal is met, and a sentence; None if what it compares was not run."""
    ours = results[workload].get(goal.case, {}).get(goal.figure)
    if ours is None:
        return None
    if isinstance(goal, Under):
        return ours < goal.limit, f"{goal.case}: {goal.figure} {ours:,.4g}, goal under {goal.limit}"
    if not (others := rivals(goal, workload, results)):
        return None
    best = min(others, key=lambda name: others[name])
    ratio = others[best] / ours
    text = f"{goal.case}: {ratio:.2f} × {MEANINGS[goal.figure]} {best}, goal {goal.times:.3g}"
    return ratio >= goal.times, text


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(cases: dict[str, Figures]) -> Iterator[str]:
    yield "| | wall ms | range | first | CPU ms | peak MiB | written MB |"
    yield "| --- | --: | --: | --: | --: | --: | --: |"
    for name, figures in cases.items():
        if "stopped_after_s" in figures:
            yield f"| {name} | stopped after {figures['stopped_after_s']} s | | | | | |"
        elif "error" not in figures:
            written = figures["output_bytes"] / 1e6 if "output_bytes" in figures else None
            spread = f"{number(figures['min_ms'])}–{number(figures['max_ms'])}"
            rest = map(number, (*map(figures.get, ("first_ms", "cpu_ms", "peak_mib")), written))
            yield f"| {' | '.join([name, number(figures['wall_ms']), spread, *rest])} |"


def section(workload: Workload, results: Results) -> Iterator[str]:
    yield f"\n### {workload.title} (`{workload.name}`)\n"
    yield from table(results[workload.name])
    yield ""
    for goal in workload.goals:
        if verdict := judge(goal, workload.name, results):
            yield f"- {verdict[1]}: {'met' if verdict[0] else '**missed**'}"
    for fault in faults(results[workload.name]):
        yield f"- **{fault}**"
