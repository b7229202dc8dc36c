"""Python imports this at start-up, because a test run puts its directory on PYTHONPATH.

Any Python version may start under a test command, so this file uses syntax that all accept.
"""

import os
import sys

_directory = os.path.dirname(os.path.abspath(__file__))
if sys.hexversion >= 0x03080000:
    __import__("_mokata_probe").install()
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _directory]

# This module shadows any sitecustomize of the project or the system, so import that too.
_this_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    sys.modules["sitecustomize"] = _this_module
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
