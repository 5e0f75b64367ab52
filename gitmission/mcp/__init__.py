"""The MCP server: each tool parses its arguments, calls one operation and returns the result."""
