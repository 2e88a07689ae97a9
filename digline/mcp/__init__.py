"""The MCP server: one suite, for a coding agent that may measure and read but never approve."""
