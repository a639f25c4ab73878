"""What is known of a link. Files, pairs and adapters carry whichever of these columns a rule gives."""

from typing import NamedTuple

import numpy as np

from wnenrich.toolkit.arrays import Array

LINK_COLUMNS = {"z": np.int32, "hops": np.uint8, "kinds": np.uint8, "strengths": np.float32}


class Links(NamedTuple):
    """Token t has the links `offsets[t]` to `offsets[t + 1]` of each column. "z" holds passage positions."""

    offsets: Array
    columns: dict[str, Array]
