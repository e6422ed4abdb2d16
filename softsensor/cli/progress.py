"""Progress of a long command, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yields `report(share done, what is happening)`. A log or pipe gets a line for each tenth."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(escape(title), total=1)
            yield lambda done, doing: bar.update(task, completed=done, description=escape(f"{title}: {doing}"))
        return
    shown = -1

    def report(done: float, doing: str) -> None:
        nonlocal shown
        if int(done * 10) > shown:
            shown = int(done * 10)
            print(f"{title}: {done:.0%} {doing}", file=sys.stderr, flush=True)

    yield report
