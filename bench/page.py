"""Fills in the tables of docs/performance.md, and draws its chart: python -m bench.page RESULTS.json

The page names the benchmarks of each table in a comment, `<!-- bench: files arrays -->`. All from there to
`<!-- end -->` is replaced. The names `machine` and `absent` stand for the run's description and its gaps.
"""

import re
import sys
import textwrap
from pathlib import Path

from .chart import draw_throughput
from .inputs import ROOT
from .machine import LINK
from .report import Record
from .rows import Row, duration, times
from .timing import WRONG, Timing

PAGE, CHART = ROOT / "docs/performance.md", ROOT / "docs/images/throughput.png"


def _limit(row: Row) -> str:
    def against(name: str, ratio: float) -> str:
        return f"{ratio:.0%} of {name}" if name == LINK else f"{times(1 / ratio)} the time of {name}"

    return "; ".join(against(name, ratio) for name in row.limits if (ratio := row.ratio(name)))


def _host_bytes(timing: Timing) -> int:
    """Resident memory does not rise where an engine takes over what the one before gave up."""
    return max(timing.host_bytes, sum(timing.stats[pool]["peak_bytes"] for pool in ("pinned", "host")))


def _cells(row: Row) -> dict[str, str]:
    peers, first = row.peers_by_speed(), row.ours.first
    fastest = [f"{name}, {duration(timing.seconds)}" for name, timing in peers[:1]]
    wrong = [
        f"{name}: {WRONG}" for name, timing in row.peers.items() if str(timing.problem).startswith(WRONG)
    ]
    return {
        "Work": row.work,
        "qdp": duration(row.ours.seconds),
        "First call": duration(first) if first and row.ours.stats else "",  # only that of a new engine
        "Host memory": f"{_host_bytes(row.ours) >> 20:,} MiB" if LINK in row.limits and first else "",
        "Limit": _limit(row),
        "Fastest peer": "; ".join(fastest + wrong),
        "Speed-up": times(row.ratio()) if peers else "",
        "Over the others": "; ".join(f"{times(row.ratio(name))} {name}" for name, _ in peers[1:]),
    }


def table(rows: list[Row]) -> str:
    cells = [_cells(row) for row in rows if row.ours.seconds]
    if not cells:
        return "This was not measured."
    columns = [name for name in cells[0] if any(row[name] for row in cells)]
    lines = [columns, ["---"] * len(columns)] + [[row[name] for name in columns] for row in cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def absent(record: Record) -> str:
    """A list of what gave no time, and why."""
    lines = [f"- The benchmark `{name}` did not finish: {why}." for name, why in record.failures.items()]
    for row in record.all_rows():
        if row.ours.problem:
            lines.append(f"- {row.work}: {row.ours.problem}.")
        for name, timing in row.peers.items():
            if timing.problem:
                where = f", on {row.work}" if timing.problem.startswith(WRONG) else ""
                lines.append(f"- {name}{where}: {timing.problem}.")
    return "\n".join(dict.fromkeys(lines))


def section(record: Record, names: list[str]) -> str:
    if names == ["machine"]:
        versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
        text = f"The tables of qdp and its peers are from one run: {record.machine}. It had {versions}."
        return textwrap.fill(text, 120, break_on_hyphens=False)
    if names == ["absent"]:
        return absent(record)
    return table([row for name in names for row in record.rows.get(name, [])])


def main() -> None:
    record = Record.load(Path(sys.argv[1]))
    if record.shrink:
        sys.exit("The rows name their full sizes, so the page needs a run without --shrink.")

    def fill(found: re.Match[str]) -> str:
        return f"<!-- bench: {found[1]} -->\n\n{section(record, found[1].split())}\n\n<!-- end -->"

    PAGE.write_text(re.sub(r"<!-- bench: (.*?) -->.*?<!-- end -->", fill, PAGE.read_text(), flags=re.DOTALL))
    rows = [row for name in ("files", "arrays") for row in record.rows.get(name, []) if row.ours.seconds]
    draw_throughput(rows, record.machine, CHART)


if __name__ == "__main__":
    main()
