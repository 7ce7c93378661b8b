"""Makes casewright/explorer a package of this name in the user's interpreter.

Putting its parent on the import path instead would hide the user's own `tools`, `models` or `settings`.
"""

from casewright_guest import EXPLORER_FOLDER

__path__ = [EXPLORER_FOLDER]
