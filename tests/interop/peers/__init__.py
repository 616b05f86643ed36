"""bergy's command and the other implementations, each behind `read(table, ref=None)`."""

import os
from pathlib import Path

# Where ../install puts them.
CACHE = Path(os.environ["BERGY_INTEROP_CACHE"])
