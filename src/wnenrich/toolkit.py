"""Helpers for programs that build on wnenrich's arrays and files, as kar_reader does."""

from wnenrich.arrays import Array, number, offsets_of, owners_of, ranges
from wnenrich.files import lasting, write_whole

__all__ = ["Array", "lasting", "number", "offsets_of", "owners_of", "ranges", "write_whole"]
