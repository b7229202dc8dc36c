"""The operations of mokata as MCP tools."""
