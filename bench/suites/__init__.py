"""A suite is a module with a docstring and `run(report, quick)`."""

ONLY_BY_NAME = ("stress",)
"""These take too long to run unasked."""
