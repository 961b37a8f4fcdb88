"""Assertions about state that changes in the background."""

import time
from collections.abc import Callable
from typing import TypeVar

from .client import ApiError

T = TypeVar("T")

POLL_SECONDS = 0.05


def eventually(check: Callable[[], T | None], timeout: float = 20, what: str = "") -> T:
    """Return the first truthy result of `check`.

    A failed assertion, an absent key or index and a 404 all mean "not yet".
    """
    deadline = time.monotonic() + timeout
    while True:
        last: object
        try:
            if result := check():
                return result
            last = result
        except (AssertionError, LookupError) as error:
            last = error
        except ApiError as error:
            if error.status != 404:
                raise
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or 'a condition'}; last: {last!r}")
        time.sleep(POLL_SECONDS)


def consistently(check: Callable[[], object], seconds: float = 1) -> None:
    """Assert that `check` stays truthy for a while."""
    start = time.monotonic()
    while (elapsed := time.monotonic() - start) < seconds:
        result = check()
        assert result, f"became {result!r} after {elapsed:.2f} s"
        time.sleep(POLL_SECONDS)
