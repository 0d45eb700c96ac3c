"""What planning a study found out slowly, kept in its folder for later runs."""

import hashlib
import json
from pathlib import Path
from typing import Any


def cache_file(*key: Any) -> Path:
    """Return the file for the finding that `key` determines. Its folder may not exist yet."""
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    return Path(".snakemake", "rocfront", f"{digest[:24]}.json")
