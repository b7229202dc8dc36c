"""`mokata-mcp`: serve mokata's tools on standard input and output."""

import argparse
import gc
import os
import signal

from mokata import __version__
lazy from mokata_mcp import stdio


def main() -> None:
    """Parse the arguments, and serve until the client disconnects."""
    parser = argparse.ArgumentParser(prog="mokata-mcp", description="mokata's MCP server.")
    parser.add_argument("--path", default=".", help="a directory in the project")
    # `init` and `doctor` run this, and `action="version"` would load the help formatter's imports.
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    options = parser.parse_args()
    if options.version:
        print(f"{parser.prog} {__version__}")
        return
    path = options.path
    directory = os.path.realpath(path)
    if not os.path.isdir(directory):
        parser.error(f"--path {path} is not a directory")
    # The SDK is slow to import, and slower if the garbage collector rescans its objects.
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing needs cleanup yet
    serve = stdio.serve_stdio  # imports the SDK, which `--version` does not need
    gc.freeze()
    gc.enable()
    serve(directory)
