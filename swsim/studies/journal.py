"""The points of a study that are done, one JSON line each, so that it can continue."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError
from swkit.storage.folders import remove_result
from swkit.storage.formats import Format
from swkit.storage.results import RESULT_FORMAT
from swsim.machine.stored import chosen_parameters
from swsim.machine.versions import MODEL_VERSION
from swsim.records.storage import restore_record
from swsim.studies.workload import Case, Outcome, Reading, Runnable

JOURNAL_FORMAT: Final = Format()


class Journal:
    """A point is found by its fingerprint, so a changed setting or program is simply run anew.

    With no `path` nothing is kept. `replaces` names the files of an earlier study in the same
    folder, this journal among them. They stay until the first point is done, so that a study
    which cannot run loses nothing.
    """

    def __init__(self, path: Path | None, replaces: Sequence[str] = ()) -> None:
        self._path, self._replaces = path, replaces
        self._added: set[str] = set()
        self._of_other_models: set[str] = set()
        """The `_request_of` each point that another timing model gave."""
        self._has_failed = False
        self.recalled = 0
        """How many points came from an earlier process."""
        self.outdated: set[str] = set()
        """The points that another timing model, or other code of the user's, had given."""

    def recall(self, wanted: Mapping[str, Case[Any]], workload: Runnable) -> dict[str, Outcome]:
        """The readings that there are of the `wanted` cases, both by fingerprint.

        Raises `InputError` for a journal of a later release.
        """
        found: dict[str, Outcome] = {}
        for entry in self._entries():
            with suppress(AttributeError, KeyError, TypeError, ValueError):
                if case := wanted.get(point := entry["point"]):
                    result = _result_of(entry, case.result_type or workload.result_type)
                    later = entry.get("evidence", {}), entry.get("unread", ())
                    search = entry.get("search", {})
                    reading = Reading(result, entry["metrics"], entry["work"], *later, search)
                    is_current = result.model_version == MODEL_VERSION and result.energy is not None
                    if is_current and (point in self._added or workload.still_holds(case, reading)):
                        found[point] = reading
                    else:
                        self.outdated.add(point)
                elif entry["result"].get("model_version") != MODEL_VERSION:
                    # Its machine may have been recalibrated, which changes the fingerprint.
                    with suppress(InputError):
                        result = _result_of(entry, workload.result_type)
                        self._of_other_models.add(_request_of(result))
        self.outdated -= found.keys() - self._added
        self.recalled += len(found.keys() - self._added)
        return found

    def add(self, finished: Iterable[tuple[str, Outcome]]) -> None:
        """Append the readings among `finished`. If the disk fails, this only warns.

        Failures are not kept: their cause, such as a lack of memory, may pass.
        """
        readings = {point: each for point, each in finished if isinstance(each, Reading)}
        if not (self._path and readings):
            return
        self._added |= readings.keys()
        if earlier := self._of_other_models:
            self.outdated |= {
                point for point, each in readings.items() if _request_of(each.result) in earlier
            }
        try:
            remove_result(self._path.parent, self._replaces)
            self._replaces = ()
            with self._path.open("a", encoding="utf-8") as file:
                for point, reading in readings.items():
                    entry = {"format_version": JOURNAL_FORMAT.version, "point": point}
                    entry |= vars(reading) | {"result": reading.result.model_dump(mode="json")}
                    file.write(f"\n{json.dumps(entry)}")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            if not self._has_failed:
                message = f"cannot write {self._path}: {error.strerror}. The study goes on."
                warnings.warn(message, stacklevel=1)
            self._has_failed = True

    def _entries(self) -> Iterator[dict[str, Any]]:
        if self._replaces or not (self._path and self._path.exists()):
            return
        with self._path.open("rb") as file:
            for line in file:
                entry = None
                with suppress(ValueError):  # A line that a kill cut short costs only its point.
                    entry = json.loads(line)
                if isinstance(entry, dict):
                    yield JOURNAL_FORMAT.upgrade(entry, self._path)


def _result_of(entry: Mapping[str, Any], result_type: type[Any]) -> Any:
    stored = RESULT_FORMAT.upgrade(entry["result"], "a point")
    return restore_record(result_type, stored, "a point")


def _request_of(result: Any) -> str:
    """A point's settings, without the machine's values that its user did not choose."""
    settings = result.settings
    return f"{settings.model_dump_json(exclude={'machine'})} {chosen_parameters(settings.machine)}"
