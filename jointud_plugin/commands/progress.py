"""Showing a job's progress and its faults on standard error."""

from typing import Any

from jointud_plugin.annotation.corpus import Watcher
from jointud_plugin.console import say


class TerminalWatcher(Watcher):
    """Prints the notes and, with `show_bar`, counts the words and the files."""

    def __init__(self, show_bar: bool) -> None:
        self._show_bar = show_bar
        self._bar: Any = None
        self._files = self._files_done = 0

    def started(self, files: int) -> None:
        """Show the bar."""
        self._files = files
        if self._show_bar and files:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # Its thread might hold a lock just as a worker is forked.
            self._bar = tqdm(unit=" words", unit_scale=True, leave=True, miniters=0)

    def advanced(self, words: int = 0, files: int = 0) -> None:
        """Move the bar on."""
        if self._bar is not None:
            self._files_done += files
            if self._files > 1:
                self._bar.set_postfix_str(f"{self._files_done:,} of {self._files:,} files", False)
            self._bar.update(words)

    def noted(self, message: str) -> None:
        """Print a line above the bar."""
        if self._bar is not None:
            self._bar.clear()
        say(message)

    def close(self) -> None:
        """Leave the bar as it stands."""
        if self._bar is not None:
            self._bar.close()
