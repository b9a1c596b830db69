"""Studies as tables, plots and pages."""
