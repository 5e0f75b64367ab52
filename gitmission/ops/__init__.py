"""One function for each thing that a user can do. The CLI, MCP and hooks all call these."""
