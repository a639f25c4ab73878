from .arrays import Array as Array, number as number, offsets_of as offsets_of, owners_of as owners_of, ranges as ranges
from .errors import check_format as check_format
from .files import (
    PathLike as PathLike,
    absolute_if_path as absolute_if_path,
    files_under as files_under,
    name_skipped as name_skipped,
    write_whole as write_whole,
)
from .outputs import FileKind as FileKind, Output as Output, make_folder as make_folder, text_with as text_with
from .printing import printable as printable
from .threads import available_cores as available_cores, ordered_map as ordered_map
