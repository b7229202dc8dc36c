"""`python -m mokata.mcp_server` is `mokata-mcp`, for where the script is not on the PATH."""

from mokata.providers import load_provider


def main() -> None:
    """Start the MCP server."""
    load_provider("server")()


if __name__ == "__main__":
    main()
