"""Wraps `go` or `cargo` during a test run: `shim.py PROGRAM ARGUMENT...`.

It requests machine-readable output, applies the selectors, and continues where the tool would stop
at the first crash or compile error. It runs on mokata's own Python, without packages.
"""

import os
import sys

sys.path[:0] = [os.path.join(os.path.dirname(os.path.abspath(__file__)), "python")]
__import__("_mokata_probe.tools").tools.main(sys.argv[1], sys.argv[2:])
