from .arrays import Array as Array, number as number, offsets_of as offsets_of, owners_of as owners_of, ranges as ranges
from .files import lasting as lasting, write_whole as write_whole
