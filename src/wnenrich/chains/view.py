"""A self-contained page that shows the links of some pairs."""

import html
import json
import logging
from collections.abc import Collection, Sequence
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any

from wnenrich.chains.explain import Explainer
from wnenrich.store.pairs import Pair, Text
from wnenrich.toolkit.errors import Error, InputError, LimitError, SettingsError
from wnenrich.toolkit.files import PathLike
from wnenrich.toolkit.outputs import Output, text_with
from wnenrich.wordnet.grading import KINDS
from wnenrich.wordnet.lexicon import WordNet

MAX_PAGE_LINKS = 200_000
MAX_PAGE_PAIRS = 10**9
_PAGE = text_with("a page of links", "<title>WordNet links</title>")


def render(pairs: Sequence[Pair], wordnet: PathLike | None = None) -> str:
    settings = pairs[0].settings
    texts = {id(text): (text, pair.passage) for pair in pairs for text in (pair.passage, pair.question)}
    if (total := sum(len(text.z.values) for text, _ in texts.values())) > MAX_PAGE_LINKS:
        raise LimitError(
            f"These pairs have {total:,} links, and a page holds at most {MAX_PAGE_LINKS:,}. "
            "Choose fewer with --limit or --id, or annotate long passages with --max-distance 100."
        )
    explainer = Explainer(WordNet.from_settings(settings, wordnet), settings)
    chains: dict[str, int] = {}

    def described(text: Text, passage: Text) -> dict[str, Any]:
        def chain(index: int, position: int) -> int:
            steps = " ".join(explainer.link(text, index, passage, position).steps())
            return chains.setdefault(steps, len(chains))

        starts, ends = text.starts.tolist(), text.ends.tolist()
        columns = [text.z.tolist(), text.hops.tolist()]
        if text.kinds is not None and text.strengths is not None:
            columns += [text.kinds.tolist(), [row.astype(float).round(4).tolist() for row in text.strengths]]
        return {
            "tokens": text.tokens,
            "gaps": [text.text[end:start] for end, start in zip([0, *ends], [*starts, None], strict=True)],
            "links": [
                [[j, chain(i, j), *others] for j, *others in zip(*rows, strict=True)]
                for i, rows in enumerate(zip(*columns, strict=True))
            ],
        }

    numbers = {key: number for number, key in enumerate(texts)}
    data = {
        "chi": settings.chi,
        "kinds": KINDS if settings.is_graded else None,
        "min_strength": settings.min_strength or 0,
        "texts": [described(*both) for both in texts.values()],
        "chains": list(chains),
        "pairs": [
            {
                "label": pair.question.text or pair.passage.text[:80],
                "id": pair.id,
                "passage": numbers[id(pair.passage)],
                "question": numbers[id(pair.question)],
                "answers": list(dict.fromkeys(answer.text for answer in pair.answers or ())),
                "marked": [[a.first_token, a.last_token] for a in pair.answers or () if a.first_token is not None],
            }
            for pair in pairs
        ],
    }
    # With "<" escaped, no text can close the script element that holds it.
    embedded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Path(__file__).with_name("view.html").read_text("utf-8").replace("{{data}}", embedded)


def view(
    source: PathLike,
    target: PathLike,
    *,
    ids: Collection[str] = (),
    limit: int = 20,
    wordnet: PathLike | None = None,
    force: bool = False,
) -> int:
    """Write a page of the questions with these `ids` or else of the first `limit`. Returns how many it shows."""
    from wnenrich.store.parquet import read

    output = Output(target, f"{Path(source).stem}.html", _PAGE, inputs=[source], force=force)
    if not isinstance(limit, Integral) or not 1 <= limit <= MAX_PAGE_PAIRS:
        raise SettingsError(f"--limit must be a whole number from 1 to {MAX_PAGE_PAIRS:,}, not {limit!r}.")
    wanted = {ids} if isinstance(ids, str) else set(map(str, ids))
    pairs = list(islice((pair for pair in read(source) if not wanted or pair.id in wanted), len(wanted) or limit))
    if missing := wanted - {str(pair.id) for pair in pairs}:
        raise InputError(f"{source} has no question with the id {min(missing)!r}. Check it against the `id` column.")
    if not pairs:
        raise InputError(f"{source} has no rows to show.")
    output.write(render(pairs, wordnet).encode())
    return len(pairs)


def notebook_frame(pair: Pair) -> str | None:
    try:
        page = html.escape(render([pair]))
    except Error as error:
        logging.getLogger("wnenrich").warning("%s", error)
        return None
    return f'<iframe sandbox="allow-scripts" style="width:100%;height:32em;border:0" srcdoc="{page}"></iframe>'
