"""Where a loaded shared library has a function, and which library an address is in."""

from __future__ import annotations

import ctypes
import mmap
import struct
from typing import Any

import numpy as np

LITTLE_ENDIAN_ELF64 = b"\x7fELF\x02\x01"
SECTION_HEADER = struct.Struct("<4xI16xQQI20x")  # its type, offset, size and linked section
SYMBOL = np.dtype([("name", "<u4"), ("kind", "<u4"), ("value", "<u8"), ("size", "<u8")])
SYMBOL_TABLE = 2


class Place(ctypes.Structure):
    """Dl_info, of dladdr(3)."""

    _fields_ = (
        ("file", ctypes.c_char_p),
        ("base", ctypes.c_void_p),
        ("symbol", ctypes.c_char_p),
        ("symbol_address", ctypes.c_void_p),
    )


def place_of(address: int) -> Place:
    """Its fields are None outside any library."""
    place = Place()
    ctypes.CDLL(None).dladdr(ctypes.c_void_p(address), ctypes.byref(place))
    return place


def address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def listed_offsets(path: bytes, names: list[str]) -> list[int | None]:
    """From the file's full table of symbols, which has those that it does not export."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
        magic, first, count = struct.unpack_from("<6s34xQ12xH", image)
        if magic != LITTLE_ENDIAN_ELF64:
            raise ValueError("not little-endian ELF64")
        sections = list(
            SECTION_HEADER.iter_unpack(image[first : first + count * SECTION_HEADER.size])
        )
        _, start, size, link = next(s for s in sections if s[0] == SYMBOL_TABLE)
        symbols = np.frombuffer(image[start : start + size], SYMBOL)
        _, start, size, _ = sections[link]
        strings = image[start : start + size]
    found = (
        symbols["value"][symbols["name"] == strings.find(f"\0{n}\0".encode()) + 1] for n in names
    )
    return [int(values[0]) if len(values) == 1 else None for values in found]


def find_beside(exported: Any, name: str) -> int | None:
    """The address of a function in the same library as another, even if it is not exported."""
    place = place_of(address_of(exported))
    try:
        if function := getattr(ctypes.CDLL(place.file.decode()), name, None):
            return address_of(function)
        known, wanted = listed_offsets(place.file, [exported.__name__, name])
    except (OSError, ValueError, IndexError, StopIteration, struct.error):
        return None
    is_the_loaded_file = known == address_of(exported) - place.base
    return place.base + wanted if wanted and is_the_loaded_file else None
