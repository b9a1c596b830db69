"""The public functions for studies, reports and the viewer."""
