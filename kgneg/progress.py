"""Long steps report their progress here. Nothing shows unless `progress_bars` is in force."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Advance = Callable[[int], object]
_SECONDS_BEFORE_A_BAR = 0.5
_shown = ContextVar("progress bars", default=False)


@contextmanager
def progress_bars(shown: bool = True) -> Iterator[None]:
    """Within this block, a step that takes over half a second draws a bar on standard error."""
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def step(label: str, unit: str, total: int | None = None) -> Iterator[Advance]:
    """Yields a function to call with each amount of work done."""
    if not _shown.get():
        yield lambda amount: None
        return

    from tqdm import tqdm

    with tqdm(
        desc=label,
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        delay=_SECONDS_BEFORE_A_BAR,
        leave=False,
    ) as bar:
        yield bar.update
