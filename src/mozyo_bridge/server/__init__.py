"""The MCP server. A tool parses, calls one function and returns its text."""

TOOLSETS = ("relay", "panes", "team", "review")
"""Each is a module here with `INSTRUCTIONS` and a context manager `open_tools(confine)`."""
