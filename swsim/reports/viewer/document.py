"""What `swsim.view` returns."""

import html
import os
from dataclasses import dataclass

from swsim.reports.viewer.page import page_of
from swsim.reports.viewer.replay import Replay
from swsim.reports.viewer.text import Cpes, Window, table_of
from swsim.support.errors import InputError
from swsim.support.files import claim_folder, user_path, write_text


@dataclass(frozen=True, repr=False)
class View:
    """One core group of a run, to step through. A notebook shows its page."""

    _replay: Replay

    @property
    def fault(self) -> str | None:
        """The report of the fault that ended the run, if one did."""
        return self._replay.fault.report if self._replay.fault else None

    @property
    def cycles(self) -> range:
        """Those that it shows: from the CPEs' first operation to their last."""
        return range(self._replay.first_cycle, self._replay.last_cycle + 1)

    def to_html(self) -> str:
        return page_of(self._replay)

    def table(self, cpes: Cpes = None, window: Window = None) -> str:
        """Cycle by cycle, for `cpes` such as [0, 1] or "0-2", in a `window` (start, end)."""
        return table_of(self._replay, cpes, window)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, replacing a file that is there."""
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
