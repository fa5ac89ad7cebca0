"""The MCP server. A tool parses, calls one function and returns its text."""
