"""Locks that end with their process, so that a killed run never has to be unlocked."""

import fcntl
import os
from pathlib import Path


def hold(path: Path, wait: bool) -> bool:
    """Lock `path` until this process ends. Return False if another has it and `wait` is False."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError:
        # Some network file systems have no locks. Outputs are still atomic there.
        pass
    return True
