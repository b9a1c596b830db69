"""The plots can be read: nothing overprints, and what is doubtful is marked."""

import itertools
import re

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text

import hpga
import swsim
from hpga.algorithms.steps import PHASES
from swkit.output.colours import MAX_PHASES, phase_colours
from swsim.reports.studies.bars import phase_panel, sensitivity_panel
from swsim.reports.studies.labels import short_names
from swsim.reports.studies.sweep_plots import sweep_panels

ONE = {"mesh.rows": 1, "mesh.cols": 1}


async def kernel(cpe, a=1, b=1):
    cpe.ldm.alloc(2000)
    await cpe.compute(100_000 + 10 * a * b)


def drawn(panel, width=7.2):
    figure = panel.figure(width)
    FigureCanvasAgg(figure).draw()
    return figure


def ticks(axis):
    low, high = sorted(axis.get_view_interval())
    shown = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label for place, label in shown if low <= place <= high]


def words(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def assert_readable(panels):
    for panel, width in itertools.product(panels, (7.2, 4.6)):
        figure = drawn(panel, width)
        assert figure.axes[0].get_position().width > 0.3, panel.description
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            boxes = [x.get_window_extent() for x in ticks(axis) if not x.get_rotation()]
            assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_sizes_have_their_unit_and_a_range_that_multiplies_a_log_axis():
    panels = sweep_panels(swsim.sweep(kernel, vary={"cpe.ldm_bytes": "32KB:1MB:x2"}, set=ONE))
    axis = drawn(panels[0]).axes[0].xaxis
    assert axis.get_scale() == "log"
    sizes = ["32 KB", "64 KB", "128 KB", "256 KB", "512 KB", "1 MB"]
    assert [label.get_text() for label in ticks(axis)] == sizes
    assert_readable(panels)


@pytest.mark.thorough
@pytest.mark.parametrize("values", ["1000:50000:1000", "1:1000000:x10", [1, 2, 3, 1000]], ids=str)
def test_no_range_overprints(values):
    panels = sweep_panels(swsim.sweep(kernel, vary={"program.a": values}, set=ONE))
    assert_readable(panels)
    assert (drawn(panels[0]).axes[0].get_xscale() == "linear") == (values == "1000:50000:1000")


@pytest.mark.thorough
def test_a_large_grid_is_a_heat_map_of_its_values():
    sweep = swsim.sweep(kernel, vary={"program.a": "1:13", "program.b": "1:13"}, set=ONE, threads=1)
    panels = sweep_panels(sweep)
    values = drawn(panels[0]).axes[0].images[0].get_array()
    assert values.shape == (13, 13)
    assert values[4, 12] - values[0, 0] == 10 * 13 * 5 - 10
    assert_readable(panels)


def test_long_paths_leave_room_for_the_plot(tmp_path):
    files = [tmp_path / ("a long way " * 8) / name / ("down " * 9) / "m.toml" for name in "xy"]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text('extends = "sw26010"')
    panels = sweep_panels(swsim.sweep(kernel, vary={"machine": list(map(str, files))}, set=ONE))
    assert [label.get_text() for label in ticks(drawn(panels[0]).axes[0].xaxis)] == ["x", "y"]
    assert_readable(panels)
    assert len(set(short_names(["a" * 30 + middle + "b" * 30 for middle in "12"]))) == 2


def test_the_plot_marks_other_work_failures_and_limits():
    vary = {"mesh.cols": [1, 2], "cpe.ldm_bytes": ["8KB", "64KB", "64MB"]}
    options = {"metric": "seconds,energy", "limit": {"area_mm2": 500}, "set": {"mesh.rows": 1}}
    panels = sweep_panels(swsim.sweep(kernel, vary=vary, **options))
    assert "work differs" in words(drawn(panels[0]))
    assert {"work differs", "failed", "past a limit"} <= set(words(drawn(panels[1])))
    assert_readable(panels)


@pytest.mark.thorough
def test_a_failed_sensitivity_run_is_not_drawn_as_no_effect():
    study = swsim.sensitivity(kernel, set=ONE | {"cpe.ldm_bytes": "16KB"}, threads=1)
    panel = sensitivity_panel(study)
    axes = drawn(panel).axes[0]
    names = [label.get_text().split()[0] for label in axes.get_yticklabels()]
    marks = {round(text.get_position()[1]): text.get_text().strip() for text in axes.texts}
    assert marks[names.index("cpe.ldm_bytes")] == "halved: fails"
    assert_readable([panel])


def test_a_phase_has_a_colour_of_its_own_in_every_plot():
    def colours(names):
        axes = drawn(phase_panel(["run"], [dict.fromkeys(names, 1)])).axes[0]
        return dict(
            zip(names, (to_hex(x[0].get_facecolor()) for x in axes.containers), strict=True)
        )

    everything, some = colours([*PHASES, "mine"]), colours(["mine", "spawn", "evaluate"])
    assert len(set(everything.values())) == len(PHASES) + 1
    assert some.items() <= everything.items()
    assert len(set(phase_colours(map(str, range(MAX_PHASES))).values())) == MAX_PHASES
    assert "(the rest)" in words(drawn(phase_panel(["run"], [{f"p{n}": 1 for n in range(40)}])))


@pytest.mark.thorough
def test_a_comparison_and_a_scaling_study_save_offline_pages(tmp_path):
    runs = [swsim.run(kernel, set=ONE | {"program.a": a}) for a in (1, 2)]
    swsim.compare(*runs, out=tmp_path)
    small = {"machine.mesh.rows": 2, "machine.mesh.cols": 2}
    hpga.scaling("weak", [2, 8], dim=10, generations=2, set=small, out=tmp_path)
    for name, call in {"compare": "swsim.compare(", "scaling": "hpga.scaling("}.items():
        page = (tmp_path / f"{name}.html").read_text(encoding="utf-8")
        assert all(part in page for part in (call, "<table", "<img", 'class="findings"'))
        assert not re.search(r"""(src|href|srcset)=["'](?!data:)""", page)
    with pytest.raises(swsim.InputError, match="already holds"):
        swsim.compare(*runs, out=tmp_path)
