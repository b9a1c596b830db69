"""The files of a study: its figures, its rows, its plots, and a page with all of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

from swkit.output.blocks import Listing, ReportSection
from swkit.output.panels import Panel, figure_of
from swkit.output.plotting import save_figure
from swkit.output.tables import Table
from swkit.storage.files import write_text
from swkit.storage.results import write_record
from swsim.records.studies import Comparison, DesignStudy, Sensitivity, Study, Sweep
from swsim.reports.profiles.document import Report
from swsim.reports.studies.bars import phase_panel, sensitivity_panel
from swsim.reports.studies.convergence_plots import convergence_panels
from swsim.reports.studies.design_plot import design_panel
from swsim.reports.studies.labels import short_names
from swsim.reports.studies.sweep_plots import sweep_panels
from swsim.reports.studies.tables import csv_table, study_tables

_FINDINGS_IN_A_PICTURE: Final = 4


def save_study(study: Study, stem: Path, command: Listing) -> None:
    """Write `stem` with the suffixes .json, .csv, .png and .html; a study file's .pdf and .svg."""
    write_record(stem.with_suffix(".json"), study)
    write_text(stem.with_suffix(".csv"), csv_table(study).to_csv())
    panels = _panels(study)
    if isinstance(study, DesignStudy):  # A paper gives it a caption.
        for suffix in (".png", ".pdf", ".svg"):
            save_figure(stem.with_suffix(suffix), panels[0].figure(), dpi=130)
    else:
        notes = study.findings[:_FINDINGS_IN_A_PICTURE]
        if isinstance(study, Sensitivity):  # Between these are long lists of parameters.
            notes = [study.findings[0], study.findings[-1]]
        save_figure(stem.with_suffix(".png"), figure_of(panels, study.title, notes), dpi=100)
    page = study_page(study.title, study.findings, study_tables(study), panels, command)
    write_text(stem.with_suffix(".html"), page)


def study_page(
    title: str,
    findings: Sequence[str],
    tables: Sequence[Table],
    panels: Sequence[Panel],
    command: Listing,
) -> str:
    """HTML that needs no other file. The first finding is its headline."""
    sections = [
        ReportSection("Findings", findings[1:]),
        ReportSection("Plots", [panel.block for panel in panels]),
        ReportSection("Tables", tables),
        ReportSection("Command", [command]),
    ]
    sections = [section for section in sections if section.blocks]
    return Report(title, findings[:1], command.text, None, sections).to("html")


def _panels(study: Study) -> list[Panel]:
    if isinstance(study, Sweep):
        return [*convergence_panels(study), *sweep_panels(study)]
    if isinstance(study, Sensitivity):
        return [sensitivity_panel(study)]
    if isinstance(study, DesignStudy):
        return [design_panel(study)]
    assert isinstance(study, Comparison)
    names, phases = short_names([each.name for each in study.results]), study.cycles["by_phase"]
    labels = [
        name + ("\n(work differs)" if each.work_differs else "")
        for name, each in zip(names, study.results, strict=True)
    ]
    runs = [{phase: row[place] for phase, row in phases.items()} for place in range(len(names))]
    return [phase_panel(labels, runs)]
