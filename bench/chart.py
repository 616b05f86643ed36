"""The headline ratios of a run, as an SVG chart of bars."""

import math
from collections.abc import Iterator

from frame import Faster, Workload
from report import Results, rivals

HEADLINES = {
    "scan": "Full scan",
    "q6": "Filtered scan",
    "point": "Point lookup",
    "scan_vectors": "Scan with deletion vectors",
    "append": "Append",
    "append_by_month": "Append to 84 partitions",
    "csv_load": "Load 1 GB of CSV",
    "upsert": "Upsert",
    "commits": "Small commits",
    "plan": "Plan 200,000 files",
    "long_history": "Load 5,000 snapshots",
    "cold_start": "New process to first row",
}
LEFT, BAR_WIDTH, RIGHT, TOP, ROW = 190, 330, 170, 40, 24


def lead(workload: Workload, results: Results) -> tuple[float, str]:
    """Over the fastest peer. Where there are two layouts, the smaller of the two leads."""
    goals = [g for g in workload.goals if isinstance(g, Faster) and g.than in ("*", "polars*")]
    return min(
        (wall_ms / results[workload.name][goal.case]["wall_ms"], peer)
        for goal in goals or [Faster(1)]
        for peer, wall_ms in rivals(goal, workload.name, results).items()
    )


def lines(workloads: dict[str, Workload], results: Results) -> Iterator[str]:
    leads = {HEADLINES[n]: lead(workloads[n], results) for n in HEADLINES if n in results}
    unit = BAR_WIDTH / math.ceil(max(ratio for ratio, _ in leads.values()))
    width, height = LEFT + BAR_WIDTH + RIGHT, TOP + ROW * (len(leads) + 1)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
    yield ' font-family="sans-serif" font-size="13" fill="#222">'
    yield '<rect width="100%" height="100%" fill="#fff"/>'
    yield '<text x="10" y="22" font-weight="bold">Times as fast as the fastest peer</text>'
    for row, (title, (ratio, peer)) in enumerate(leads.items()):
        y, end = TOP + ROW * row, round(ratio * unit)
        yield f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{title}</text>'
        yield f'<rect x="{LEFT}" y="{y}" width="{end}" height="17" fill="#2b7bb9"/>'
        yield f'<text x="{LEFT + end + 6}" y="{y + 13}">{ratio:.1f} × {peer}</text>'
    level = LEFT + round(unit)
    yield f'<path d="M{level} {TOP - 4}V{height - ROW}" stroke="#222" stroke-dasharray="3"/>'
    yield f'<text x="{level}" y="{height - 8}" text-anchor="middle">the peer</text>'
    yield "</svg>"
