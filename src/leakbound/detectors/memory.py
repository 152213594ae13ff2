"""Measure the peak resident memory of a process."""

import sys
from pathlib import Path


def peak_bytes(pid: int | None = None) -> int | None:
    """Return the peak of process `pid`, or of this one. None if the system does not report it."""
    if sys.platform == "linux":
        # Not getrusage: on Linux a child starts with its parent's peak.
        try:
            status = Path(f"/proc/{pid or 'self'}/status").read_bytes()
            return int(status.partition(b"VmHWM:")[2].split(maxsplit=1)[0]) * 1024
        except (OSError, IndexError):
            return None
    if sys.platform == "darwin" and pid is None:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None
