"""numba's options for every kernel: cached on disk, and with the GIL released."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Kernel = TypeVar("Kernel", bound=Callable[..., Any])
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}  # infinities keep their meaning
_OPTIONS = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}


def compiled(kernel: Kernel) -> Kernel:
    return cast("Kernel", numba.njit(kernel, **_OPTIONS))


def inlined(kernel: Kernel) -> Kernel:
    """For a kernel that allocates no array. It is inlined, and skips slow reference counting."""
    return cast("Kernel", numba.njit(kernel, _nrt=False, forceinline=True, **_OPTIONS))
