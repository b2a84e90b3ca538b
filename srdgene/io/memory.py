"""Refuse what would not fit in memory, before it is loaded."""

from pathlib import Path

import psutil

from srdgene.errors import InputError

USABLE_SHARE = 0.8
CONVERT_ELSEWHERE = (
    "Keep fewer genes or samples, or run `srdgene convert` on a machine with more memory: "
    "the .h5ad file that it writes is read from disk in blocks."
)
# Containers and cluster jobs are killed at this limit, whatever the machine has free.
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_bytes() -> int:
    free = psutil.virtual_memory().available
    for file in map(Path, _CGROUP_LIMITS):
        if file.is_file() and (limit := file.read_text().strip()).isdigit():
            free = min(free, int(limit) - psutil.Process().memory_info().rss)
    if hasattr(psutil, "RLIMIT_AS"):  # ulimit -v and -d, as batch systems set them
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                free = min(free, cap - taken)
    return int(USABLE_SHARE * free)


def require_memory(n_bytes: float, name: str, way_out: str = CONVERT_ELSEWHERE) -> None:
    usable = usable_bytes()
    if n_bytes > usable:
        raise InputError(
            f"{name} is too large to load: it needs at least {n_bytes / 2**30:.3g} GiB of memory, "
            f"and {usable / 2**30:.3g} GiB can be spared. {way_out}"
        )
