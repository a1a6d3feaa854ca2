"""A run's record, as JSON and as text. `python -m bench.report RESULTS.json` prints its targets."""

import json
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from .rows import Row, duration, times
from .timing import Timing


@dataclass
class Record:
    machine: str
    versions: dict[str, str]
    shrink: int
    rows: dict[str, list[Row]] = field(default_factory=dict)  # by benchmark
    seconds: dict[str, float] = field(default_factory=dict)  # of the preparation, and of each benchmark
    failures: dict[str, str] = field(default_factory=dict)  # of whole benchmarks

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> Self:
        record = cls(**json.loads(path.read_text()))
        record.rows = {name: list(map(Row.from_dict, rows)) for name, rows in record.rows.items()}
        return record

    def all_rows(self) -> list[Row]:
        return [row for rows in self.rows.values() for row in rows]


def _timing(timing: Timing, input_bytes: int) -> str:
    if timing.seconds is None:
        return str(timing.problem)
    rate = f", {input_bytes / timing.seconds / 1e9:.3g} GB/s" if input_bytes else ""
    return duration(timing.seconds) + rate


def details(row: Row) -> str:
    ours = _timing(row.ours, row.input_bytes)
    if row.ours.first is not None:
        ours += f"; first call {duration(row.ours.first)}"
        ours += f", {row.ours.host_bytes >> 20} MiB of the host and {row.ours.device_bytes >> 20} of the GPU"
    lines = [row.work, f"    qdp: {ours}"]
    for name, timing in (row.limits | row.peers).items():
        ratio = row.ratio(name)
        lines.append(
            f"    {name}: {_timing(timing, row.input_bytes)}" + (f" ({times(ratio)})" if ratio else "")
        )
    return "\n".join(lines)


def targets(record: Record) -> str:
    """One Markdown line for each target, and then the benchmarks that did not finish."""
    lines = ["| Work | qdp | Target | Measured | |", "|---|---|---|---|---|"]
    for row in record.all_rows():
        for target in row.targets:
            cells = row.work, _timing(row.ours, 0), target.goal, target.measured, target.verdict
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines + [f"{name}: {why}" for name, why in record.failures.items()])


if __name__ == "__main__":
    print(targets(Record.load(Path(sys.argv[1]))))
