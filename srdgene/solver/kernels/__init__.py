"""The compiled code: serial, without the GIL, and cached on disk under a hash of this folder."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
import platformdirs

# No "nnan" or "ninf": missing values and infinite bounds must keep their meaning.
OPTIONS: Any = {
    "nogil": True,
    # Python allocates every array. Kernels then count no references, and compile much faster.
    "_nrt": False,
    "error_model": "numpy",
    # A call that is left in goes to the callee's own build when freshly compiled, but to the
    # caller's copy when loaded from the cache, and the two may sum in a different order.
    "forceinline": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}
_BARE = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# numba notices a change to a kernel's own file only, not to the kernels that it calls.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_CACHE = Path(
    numba.config.CACHE_DIR or platformdirs.user_cache_dir("srdgene"),  # type: ignore[attr-defined]
    f"kernels-{hashlib.sha256(_SOURCES).hexdigest()[:16]}",
)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call; it is cached as part of them."""
    return numba.njit(**OPTIONS | _BARE)(function)


def outlined(function: Callable[..., Any]) -> Any:
    """As `inner`, for a long function with many callers, each of which would compile a copy.

    It may not reorder or fuse arithmetic, so that all its builds round alike.
    """
    return numba.njit(**OPTIONS | _BARE | {"forceinline": False, "fastmath": False})(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls."""
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(_CACHE)
    try:
        compiled: Any = numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**OPTIONS)(function)
    finally:
        config.CACHE_DIR = users_folder
    if cache := getattr(compiled, "_cache", None):  # numba lets a full disk end the call
        cache.save_overload = partial(_save_if_possible, cache.save_overload)
    return compiled


def _save_if_possible(save: Callable[..., None], *build: Any) -> None:
    with suppress(OSError):
        save(*build)
