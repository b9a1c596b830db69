"""A replay as one HTML file that needs nothing else."""

import json
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined
from pydantic.alias_generators import to_camel

from swsim.reports.viewer.replay import Activity, ActivitySpan, Replay, TracedDma, TracedPacket
from swsim.runtime.python.packet import DATA_BYTES, HEADER_BITS


def page_of(replay: Replay, title: str | None = None) -> str:
    """Return the HTML document that shows `replay`, headed by `title` or else by its own."""
    names = sorted(file.name for file in (files(__package__) / "assets").iterdir())
    jinja = Environment(autoescape=True, undefined=StrictUndefined)
    return jinja.from_string(_asset("page.html")).render(
        title=title or replay.title,
        core_group=replay.core_group,
        style="".join(map(_asset, ("page.css", "panel.css", "pipeline.css", "phone.css"))),
        data=_script_json(_data(replay)),
        import_map=_script_json({"imports": {n: _data_url(n) for n in names if n.endswith(".js")}}),
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _data_url(module: str) -> str:
    # Nothing is relative to a data: URL, so modules find each other by name in the import map.
    source = _asset(module).replace(' from "./', ' from "')
    return "data:text/javascript;charset=utf-8," + quote(source, safe=" !$&'()*+,/:;=>[]`{|}")


def _script_json(value: object) -> str:
    # With no "<", nothing in a user's source can end the script element.
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _data(replay: Replay) -> dict[str, Any]:
    """What replay.js reads. The long lists go as tables, which name their columns only once."""
    numbers: dict[Activity, int] = {}
    data = vars(replay) | {
        "cores": [_core(name, spans, numbers) for name, spans in replay.cores.items()],
        "activities": [activity._asdict() for activity in numbers],
        "packets": {"columns": [*map(to_camel, TracedPacket._fields)], "rows": replay.packets},
        "transfers": {"columns": [*map(to_camel, TracedDma._fields)], "rows": replay.transfers},
        "pipelines": [pipeline._asdict() for pipeline in replay.pipelines],
        "field_bytes": {"data": DATA_BYTES} | {name: n // 8 for name, n in HEADER_BITS.items()},
    }
    if replay.fault:
        stuck = {name: _camel_case(why._asdict()) for name, why in replay.fault.stuck.items()}
        data["fault"] = replay.fault._asdict() | {"stuck": stuck}
    return _camel_case(data)


def _camel_case(record: dict[str, Any]) -> dict[str, Any]:
    return {to_camel(name): value for name, value in record.items()}


def _core(name: str, spans: list[ActivitySpan], numbers: dict[Activity, int]) -> dict[str, Any]:
    """`numbers` gives each activity its place in the page's list, and gains those that it lacks."""
    waits = ((place, span) for place, span in enumerate(spans) if span.awaited_core)
    return {
        "name": name,
        "starts": [span.start_cycle for span in spans],
        "activities": [numbers.setdefault(span.activity, len(numbers)) for span in spans],
        "endedBy": {n: {"core": s.awaited_core, "cycle": s.awaited_cycle} for n, s in waits},
    }
