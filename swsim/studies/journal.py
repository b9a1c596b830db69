"""The points of a study that are done, one JSON line each, so that it can continue."""

import json
import os
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

from swsim.studies.workload import Reading, Workload

FORMAT_VERSION: Final = 1

Outcome = Reading | str
"""A string says why there is no reading."""


class Journal:
    """A point is found by its fingerprint, so a changed setting or program is simply run anew."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._added: set[str] = set()
        self.recalled = 0
        """How many points came from an earlier process."""

    def recall(self, wanted: Container[str], workload: Workload) -> dict[str, Outcome]:
        found: dict[str, Outcome] = {}
        if self._path and self._path.exists():
            with self._path.open("rb") as file:
                for line in file:
                    # A line that a kill cut short costs only its own point.
                    with suppress(KeyError, TypeError, ValueError):
                        entry = json.loads(line)
                        if entry["format_version"] == FORMAT_VERSION and entry["point"] in wanted:
                            result = workload.load(entry["result"])
                            found[entry["point"]] = Reading(result, entry["metrics"], entry["work"])
        self.recalled += len(found.keys() - self._added)
        return found

    def add(self, finished: Iterable[tuple[str, Outcome]]) -> None:
        """Faults are not kept: their cause, such as a lack of memory, may have passed."""
        if not self._path:
            return
        with self._path.open("a", encoding="utf-8") as file:
            for fingerprint, outcome in finished:
                if isinstance(outcome, Reading):
                    self._added.add(fingerprint)
                    entry = {"format_version": FORMAT_VERSION, "point": fingerprint}
                    entry |= vars(outcome) | {"result": outcome.result.model_dump(mode="json")}
                    file.write(f"\n{json.dumps(entry)}")
            file.flush()
            os.fsync(file.fileno())
