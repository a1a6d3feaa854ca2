"""An engine of the user's own."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from . import _devices, _native, _stages
from ._circuit import Circuit
from ._encode import measure, run
from ._errors import ArgumentError, InputTypeError
from ._options import INT_MAX, SIZE_MAX, whole_number
from ._states import States, Values


class Engine(_devices.EngineOwner):
    """Threads, memory pools and limits on one device. It may be shared between threads.

    The module's functions use a shared engine per device, unless they get one of these as `device`. A `with`
    block closes it at its end.

    Args:
        device: "cpu", "cuda" or "cuda:N". None is the first GPU, else the CPU.
        threads: How many read and compute. The default is the cores that the process may use.
        commit_commands, commit_bytes: Queued work goes to the device once it is this many commands, or reads
            and writes this many bytes.
        pinned_bytes: The most host memory to pin.
        staging_bytes: The most device memory that one call uses for input on its way to a kernel.
        memory_limit: The most memory to hold on the device, states included.
        cache_bytes: The most unused device memory to keep for reuse.
        unpack: Whether a GPU decompresses and decodes Parquet pages itself. None leaves it those for which
            that is faster. Results and errors are the same.

    Raises:
        ValueError: For a limit that is out of range.
        RuntimeError: If the GPU is absent or unusable.
    """

    __module__ = "qdp"
    __slots__ = ("__weakref__",)

    def __init__(
        self,
        device: Any = None,
        *,
        threads: int | None = None,
        commit_commands: int | None = None,
        commit_bytes: int | None = None,
        pinned_bytes: int | None = None,
        staging_bytes: int | None = None,
        memory_limit: int | None = None,
        cache_bytes: int | None = None,
        unpack: bool | None = None,
    ) -> None:
        given = {
            "threads": (threads, INT_MAX),
            "commit_commands": (commit_commands, INT_MAX),
            "commit_bytes": (commit_bytes, SIZE_MAX),
            "pinned_bytes": (pinned_bytes, SIZE_MAX),
            "staging_bytes": (staging_bytes, SIZE_MAX),
            "memory_limit": (memory_limit, SIZE_MAX),
            "cache_bytes": (cache_bytes, SIZE_MAX),
        }
        limits = {
            name: whole_number(name, value, 0, most)
            for name, (value, most) in given.items()
            if value is not None
        }
        if unpack is not None:
            if not isinstance(unpack, bool | np.bool_):
                raise InputTypeError(f"unpack is {unpack!r}; expected True, False or None")
            limits["unpack"] = bool(unpack)
        self._handle = _native.engine_create(_devices.parse(device), **limits)

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return _devices.name_of(self._handle.device)

    def __repr__(self) -> str:
        return f"qdp.Engine({self.device!r})"

    def encode(
        self,
        data: Any,
        encoding: str | Circuit = "amplitude",
        *,
        then: Circuit | None = None,
        weights: Any = None,
        qubits: int | None = None,
        dtype: Any = "complex64",
        columns: Iterable[str] | None = None,
        key: str | None = None,
        nulls: str = "reject",
        out: Any = None,
        stream: Any = None,
        wait: bool = True,
        progress: bool = False,
        **options: Any,
    ) -> States:
        """`qdp.encode` on this engine, with its errors and warnings.

        Args:
            data, encoding, then, weights, qubits, dtype, columns, key, nulls: As for `qdp.encode`.
            out, stream, wait, progress, **options: Likewise.

        Returns:
            The states, on this engine's device.
        """
        if options:
            self._refuse_device("encode", options)
        # Not through qdp.encode: passing its keywords on is a tenth of a small call's time.
        stages = None if then is None else _stages.describe(encoding, then)
        return run(
            States,
            data,
            encoding,
            options,
            stages,
            weights,
            qubits,
            dtype,
            self,
            columns,
            key,
            nulls,
            out,
            stream,
            wait,
            progress,
        )

    def measure(self, data: Any, encoding: str | Circuit = "amplitude", **keywords: Any) -> Values:
        """`qdp.measure` on this engine, with its errors and warnings.

        Args:
            data, encoding, **keywords: As for `qdp.measure`, but for `device`.

        Returns:
            The values, on this engine's device.
        """
        self._refuse_device("measure", keywords)
        return measure(data, encoding, device=self, **keywords)

    def _refuse_device(self, method: str, keywords: dict[str, Any]) -> None:
        if "device" in keywords:
            raise ArgumentError(f"an engine's {method} takes no device; this one is on {self.device}")

    def stats(self) -> dict[str, Any]:
        """Reads the totals since the engine was made.

        Returns:
            The time per stage, the waits, the commits and the use of each pool. The keys are the fields of
            `qdp_stats` in the C interface.
        """
        return self._handle.stats()

    def trim(self) -> None:
        """Gives unused memory back to the system."""
        self._handle.trim()

    def close(self) -> None:
        """Waits for queued work, and refuses further calls. States and loaders made here stay valid."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
