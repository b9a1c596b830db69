"""What `swsim.view` returns."""

import html
import os
from dataclasses import dataclass

from swkit.errors import InputError
from swkit.storage.files import claim_folder, user_path, write_text
from swsim.reports.viewer.page import page_of
from swsim.reports.viewer.replay import Replay
from swsim.reports.viewer.text import Cpes, Window, table_of


@dataclass(frozen=True, repr=False)
class View:
    """One core group of a run, as a page or a table. `swsim.view` makes it; a notebook shows it."""

    _replay: Replay

    @property
    def fault(self) -> str | None:
        """The report of the fault that ended the run, or None."""
        return self._replay.fault.report if self._replay.fault else None

    @property
    def cycles(self) -> range:
        """The cycles that are shown: from the CPEs' first operation to their last."""
        return range(self._replay.first_cycle, self._replay.last_cycle + 1)

    def to_html(self) -> str:
        """Return the page: one HTML document, which needs no other file and no network."""
        return page_of(self._replay)

    def table(self, cpes: Cpes = None, window: Window = None) -> str:
        """Return a text table of the CPEs' states, lines, buffers and packets, cycle by cycle.

        `cpes` are ids, as in [0, 1] or "0-2,9"; by default, the first four busy CPEs. `window` is
        (start, end) or "START:END", with the end excluded; by default, all of `cycles`.

        Raises InputError if either is malformed, an id is not on the mesh, or the window holds
        none of `cycles`.
        """
        return table_of(self._replay, cpes, window)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to `path`, making its folder and replacing a file that is there.

        Raises InputError if `path` does not end in .html, or its folder cannot be written to.
        """
        file = user_path(path)
        if file.suffix.lower() != ".html":
            raise InputError(f"cannot save a page as {file}: name a file that ends in .html")
        claim_folder(file.parent, [], overwrite=True)
        write_text(file, self.to_html())

    def __repr__(self) -> str:
        return f"<View of {self._replay.title}, cycles {self.cycles[0]} to {self.cycles[-1]}>"

    def _repr_html_(self) -> str:
        # In a frame, the page's keys and styles leave the notebook's alone.
        style = "width:100%;height:620px;border:0"
        return (
            f'<div><iframe style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe></div>'
        )
