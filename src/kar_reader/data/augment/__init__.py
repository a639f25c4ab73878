"""Made-up training examples, drawn from real ones."""

from collections.abc import Callable, Mapping
from random import Random

from kar_reader.data.augment.misleading import misleading
from kar_reader.data.augment.pool import Example, Pool
from kar_reader.data.augment.recasting import recast
from kar_reader.data.augment.unanswerable import unanswerable, wrong_paragraph
from wnenrich import Record

__all__ = ["MAKERS", "Pool", "made_up", "wrong_paragraph"]

Maker = Callable[[Example, Pool, Random], Record | None]
# By the setting that says how many to make for each real example. A maker returns None if it cannot use one.
MAKERS: dict[str, Maker] = {"unanswerable": unanswerable, "misleading": misleading, "recast": recast}
_TRIES = 4


def made_up(pool: Pool, shares: Mapping[Maker, float], seed: int) -> list[Record]:
    random, records = Random(seed), []
    for maker, share in shares.items():
        wanted = round(share * len(pool))
        tries = (maker(pool.draw(random), pool, random) for _ in range(_TRIES * wanted))
        records += [record for _, record in zip(range(wanted), filter(None, tries), strict=False)]
    return records
