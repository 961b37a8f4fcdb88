"""Work that goes on beside a test."""

import contextlib
import http.client
import threading
from collections.abc import Callable, Iterator

from tests.harness import ApiError


@contextlib.contextmanager
def repeating(*steps: Callable[[], object], pause: float = 0) -> Iterator[None]:
    """Calls each in a thread until the block ends, which then raises what one of them raised."""
    stop = threading.Event()
    failures: list[Exception] = []

    def run(step: Callable[[], object]) -> None:
        try:
            while not stop.wait(pause):
                step()
        except Exception as failure:
            failures.append(failure)

    # Daemons, so that an interrupted run always exits.
    threads = [threading.Thread(target=run, args=[step], daemon=True) for step in steps]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        if failures:
            raise failures[0]


@contextlib.contextmanager
def despite_faults() -> Iterator[None]:
    """Gives up a step that met an outage, a denial or another writer. A bad request still fails."""
    try:
        yield
    except (OSError, http.client.HTTPException):
        pass
    except ApiError as error:
        if error.status in (400, 422):
            raise
