"""The manual's chart of throughput."""

from pathlib import Path

from matplotlib.figure import Figure

from .machine import LINK
from .rows import Row

OURS, THEIRS, LIMIT = "#1f6fb2", "#b0b7bd", "#c0392b"


def draw_throughput(rows: list[Row], machine: str, path: Path) -> None:
    figure = Figure(figsize=(9, 0.48 * len(rows) + 1.2), layout="constrained")
    axes = figure.add_subplot()
    for place, row in enumerate(rows):
        bars = [(-0.2, OURS, "qdp", row.ours)] + [(0.2, THEIRS, *peer) for peer in row.peers_by_speed()[:1]]
        for shift, colour, name, timing in bars:
            rate = row.input_bytes / timing.seconds / 1e9
            bar = axes.barh(place + shift, rate, 0.38, color=colour)
            axes.bar_label(bar, [f"{rate:.3g}  {name}"], padding=3, size=8)
    links = [row.input_bytes / row.limits[LINK].seconds / 1e9 for row in rows if LINK in row.limits]
    if links:
        link = sorted(links)[len(links) // 2]
        axes.axvline(link, color=LIMIT, linestyle="--", linewidth=1, label=f"{LINK}, {link:.0f} GB/s")
        figure.legend(loc="outside lower left", fontsize=8, frameon=False)
    axes.set_yticks(range(len(rows)), [row.work for row in rows], size=9)
    axes.set_xlabel("GB/s of decoded input, to finished states")
    axes.margins(x=0.18, y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"qdp and its fastest peer: {machine}", size=10)
    figure.savefig(path, dpi=100)
