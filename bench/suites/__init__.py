"""A suite is a module with a docstring and `run(report, quick)`."""
