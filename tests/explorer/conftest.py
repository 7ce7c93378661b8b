import sys
from pathlib import Path

from casewright.runner import guest

# In the user's interpreter, the explorer finds the guest package beside itself.
sys.path.append(str(Path(next(iter(guest.__path__)))))
