"""Define the interface by which work tells the user what it is doing."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext


class Reporter:
    """Shows no progress and sends notes to the `mixkit` logger. The command line draws both."""

    def note(self, message: str) -> None:
        logging.getLogger("mixkit").info("%s", message)

    def progress(self, label: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
        """Give a function to call with each amount of `total` that gets done. 0 is an unknown total."""
        return nullcontext(lambda amount: None)
