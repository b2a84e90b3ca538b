"""Data for the page's scripts, compressed and in base64: small, and with no markup in it.

`scripts/unpack.js` undoes each of these.
"""

import json
import zlib
from base64 import b64encode
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from numpy import ndarray

DIGITS = 3  # significant, of the numbers in the table
_EXPONENT_BIAS = 400
_LEAST = 1e-300


def pack_json(value: Any) -> str:
    """Arrays and charts may be in it. Their floats keep about five digits, and NaN is null."""
    text = json.dumps(value, separators=(",", ":"), default=_plain, allow_nan=False)
    return b64encode(zlib.compress(text.encode(), 1)).decode()


def pack_whole(values: ndarray) -> str:
    """Whole numbers from 0 up: a count of their bytes, then all first bytes, all second ones..."""
    width = max((int(values.max(initial=0)).bit_length() + 7) // 8, 1)
    planes = values.astype("<u4").reshape(-1, 1).view(np.uint8).T[:width]
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # searching noise for repeats is slow
    return b64encode(packer.compress(bytes([width]) + planes.tobytes()) + packer.flush()).decode()


def decimal_codes(values: ndarray) -> ndarray:
    """Exponent, sign and three digits in one whole number; 0 for what is not finite."""
    values, known = np.asarray(values, float), np.isfinite(values)
    codes, sized = known * (_EXPONENT_BIAS << 11), known & (values != 0)
    sizes = np.abs(values[sized]).clip(_LEAST)
    exponents = np.floor(np.log10(sizes)).astype(int) - (DIGITS - 1) + _EXPONENT_BIAS
    powers = 10.0 ** (np.arange(exponents.max(initial=0) + 1) - _EXPONENT_BIAS)
    digits = np.rint(sizes / powers[exponents]).astype(int)
    codes[sized] = exponents << 11 | (values[sized] < 0) << 10 | digits
    return codes


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {"kind": type(value).__name__, **vars(value)}
    array = np.asarray(value)
    if array.dtype.kind != "f":
        return array.tolist()
    known = np.isfinite(array)
    largest = np.abs(array[known]).max(initial=_LEAST)
    rounded = array.astype(float).round(min(4 - int(np.log10(largest)), 15))
    return rounded.tolist() if known.all() else np.where(known, rounded, np.array(None)).tolist()
