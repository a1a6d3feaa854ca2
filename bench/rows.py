"""What a benchmark reports: its timings, and how they stand to its targets."""

from dataclasses import dataclass, field
from typing import Any, Self

from .timing import FAILED, WRONG, Timing


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}" if seconds * scale < 999.5 else f"{seconds * scale:.0f} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}\N{MULTIPLICATION SIGN}" if ratio >= 100 else f"{ratio:.3g}\N{MULTIPLICATION SIGN}"


@dataclass
class Target:
    goal: str
    measured: str = ""
    verdict: str = "not measured"


@dataclass
class Row:
    work: str
    ours: Timing
    peers: dict[str, Timing] = field(default_factory=dict)  # other tools on the same work
    limits: dict[str, Timing] = field(default_factory=dict)  # the hardware's, or qdp on simpler work
    input_bytes: int = 0
    targets: list[Target] = field(default_factory=list)

    @classmethod
    def from_dict(cls, row: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        peers, limits = ({name: Timing(**t) for name, t in row[key].items()} for key in ("peers", "limits"))
        targets = [Target(**target) for target in row["targets"]]
        return cls(row["work"], Timing(**row["ours"]), peers, limits, row["input_bytes"], targets)

    @property
    def has_failed(self) -> bool:
        """A peer that is missing or wrong is a finding. One that raised may be a fault of the benchmark."""
        others = [*self.peers.values(), *self.limits.values()]
        return str(self.ours.problem).startswith((WRONG, FAILED)) or any(
            str(timing.problem).startswith(FAILED) for timing in others
        )

    def peers_by_speed(self) -> list[tuple[str, Timing]]:
        """Those that have a time, the fastest first."""
        return sorted(
            (peer for peer in self.peers.items() if peer[1].seconds), key=lambda peer: peer[1].seconds
        )

    def ratio(self, name: str | None = None) -> float | None:
        """qdp's speed over that of a peer or a limit, or by default of the fastest peer."""
        name = name or next((name for name, _ in self.peers_by_speed()), None)
        theirs = (self.peers | self.limits).get(name, Timing()).seconds
        return theirs / self.ours.seconds if theirs and self.ours.seconds else None

    def _aim(self, goal: str, value: float | None, show: Any, *, least: float = 0, most: float = 0) -> Self:
        if value is None:
            self.targets.append(Target(goal))
        else:
            is_met = value <= most if most else value >= least
            self.targets.append(Target(goal, show(value), "met" if is_met else "MISSED"))
        return self

    def must_beat(self, least: float, name: str | None = None) -> Self:
        goal = f"{times(least)} the speed of {name or 'the fastest peer'}"
        return self._aim(goal, self.ratio(name), times, least=least)

    def must_reach(self, share: float, name: str) -> Self:
        return self._aim(f"{share:.0%} of {name}", self.ratio(name), "{:.1%}".format, least=share)

    def must_stay_within(self, most: float, name: str) -> Self:
        ratio = self.ratio(name)
        return self._aim(f"at most {times(most)} the time of {name}", ratio and 1 / ratio, times, most=most)

    def must_finish_in(self, seconds: float) -> Self:
        return self._aim(f"at most {duration(seconds)}", self.ours.seconds, duration, most=seconds)

    def must_fit_in(self, mebibytes: int) -> Self:
        held = self.ours.seconds and self.ours.device_bytes / 2**20
        return self._aim(f"at most {mebibytes:,} MiB of the GPU", held, "{:,.0f} MiB".format, most=mebibytes)
