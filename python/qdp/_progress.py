"""A progress bar for one call, drawn by tqdm."""

from typing import Any, Self

from . import _native
from ._errors import require


class Bar:
    """While it is entered, it shows what it is told, and what the library reports of this thread's calls."""

    def __init__(self, is_wanted: bool = True, *, follows_library: bool = True) -> None:
        self._is_wanted, self._follows_library = is_wanted, follows_library
        self._drawn: Any = None

    def __enter__(self) -> Self:
        if self._is_wanted:
            self._drawn = require("tqdm.auto", "progress", "progress=True").tqdm(unit="row")
            self._outer = _native.watch(self.show if self._follows_library else None)
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn is not None:
            _native.watch(self._outer)
            self._drawn.close()

    def show(self, done: int, total: int) -> None:
        """`total` is -1 if it is not known."""
        if self._drawn is None:
            return
        self._drawn.total = None if total < 0 else total
        if done < self._drawn.n:  # another pass, as over a CSV file that was counted first
            self._drawn.reset()
        self._drawn.update(done - self._drawn.n)

    def finish(self, rows: int) -> None:
        """The library reports now and then, and not at the end."""
        self.show(rows, rows)
