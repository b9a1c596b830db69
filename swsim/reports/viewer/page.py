"""A replay as one HTML file that needs nothing else."""

import json
from importlib.resources import files
from typing import Any, Final

from jinja2 import Environment, StrictUndefined

from swsim.reports.viewer.replay import Activity, Replay, Stretch
from swsim.runtime.python.packet import DATA_BYTES, HEADER_BITS

# Each may use those before it.
_SCRIPTS: Final = (
    "basics", "replay", "waits", "layout", "cards", "chips", "arrows", "mesh", "timeline",
    "source", "packet", "panel", "player", "controls",
)  # fmt: skip


def page_of(replay: Replay, title: str | None = None) -> str:
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        _asset("page.html")
    )
    return template.render(
        title=title or replay.title,
        core_group=replay.core_group,
        style=_asset("page.css") + _asset("panel.css"),
        # With no "<", nothing in a user's source can end the script element.
        data=json.dumps(_data(replay), separators=(",", ":")).replace("<", "\\u003c"),
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _data(replay: Replay) -> dict[str, Any]:
    """Tuples become arrays, which replay.js unpacks in the order of their fields."""
    numbers: dict[Activity, int] = {}
    cores = [_core(name, stretches, numbers) for name, stretches in replay.cores.items()]
    field_bytes = {"data": DATA_BYTES} | {name: bits // 8 for name, bits in HEADER_BITS.items()}
    return {
        "rows": replay.rows,
        "cols": replay.cols,
        "sendSlots": replay.send_slots,
        "receiveSlots": replay.receive_slots,
        "firstCycle": replay.first_cycle,
        "lastCycle": replay.last_cycle,
        "activities": [activity._asdict() for activity in numbers],
        "cores": cores,
        "busyCpes": replay.busy_cpes,
        "packets": replay.packets,
        "fieldBytes": field_bytes,
        "transfers": replay.transfers,
        "fault": replay.fault and replay.fault._asdict(),
        "sources": replay.sources,
        "notices": replay.notices,
    }


def _core(name: str, stretches: list[Stretch], numbers: dict[Activity, int]) -> dict[str, Any]:
    return {
        "name": name,
        "starts": [each.start_cycle for each in stretches],
        "activities": [numbers.setdefault(each.activity, len(numbers)) for each in stretches],
        "endedBy": {place: each.ended_by for place, each in enumerate(stretches) if each.ended_by},
    }
