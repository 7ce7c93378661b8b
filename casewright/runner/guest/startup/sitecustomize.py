"""Puts the throwaway view in place before any other code runs, in each Python that a run starts."""

import importlib
import os
import sys
from importlib.machinery import PathFinder

_HERE = os.path.dirname(__file__)
sys.path[:] = [path for path in sys.path if path != _HERE]
sys.path.append(os.path.dirname(_HERE))
try:
    importlib.import_module("casewright_guest.view.redirection").install()
except Exception as error:  # Python would print it and go on, unprotected
    sys.exit(f"casewright cannot protect your files in this Python: {error!r}")
sys.path.pop()

if PathFinder.find_spec(__name__):  # the environment's own, which this file hides
    del sys.modules[__name__]
    importlib.import_module(__name__)
