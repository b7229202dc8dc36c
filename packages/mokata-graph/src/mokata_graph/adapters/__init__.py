"""Other graph programs as providers, each reached through its own MCP server."""
