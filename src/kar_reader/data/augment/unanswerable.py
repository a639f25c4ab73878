"""Questions that their passage does not answer."""

import re
from random import Random

from kar_reader.data.augment.forms import as_form, lacking_value
from kar_reader.data.augment.pool import FUNCTION_WORDS, Example, Pool, applied, without_answer
from kar_reader.data.augment.recasting import own_sentence, restyled_passage, restyled_question, shortened
from kar_reader.data.augment.swaps import swaps
from kar_reader.data.sentences import sentence_ends
from wnenrich import Record

_SEARCHED = 16


def unanswerable(example: Example, pool: Pool, random: Random) -> Record | None:
    weights = {wrong_paragraph: 28, _near_paragraph: 25, _other_sentence: 15, _cut: 14, _swapped: 11, _not_listed: 7}
    (make,) = random.choices(list(weights), list(weights.values()))
    record = make(example, pool, random)
    if record is None or make is _not_listed or random.random() < 0.7:
        return record
    # Or a recast passage would be a sign that there is an answer.
    example = restyled_passage(example._replace(passage=record.context, answer="", answer_start=0), pool, random)
    return without_answer(example.passage, restyled_question(record.questions[0].text, random))


def wrong_paragraph(example: Example, pool: Pool, random: Random) -> Record | None:
    """Another paragraph, mostly of the same article, that lacks the answer's text. Some are cut to one sentence."""
    passage = (random.choice(pool.by_title[example.title]) if random.random() < 0.85 else pool.draw(random)).passage
    if example.answer.lower() in passage.lower():
        return None
    if random.random() < 0.1:
        ends = sentence_ends(passage)
        place = random.randrange(len(ends) - 1)
        passage = passage[ends[place] : ends[place + 1]].strip() or passage
    return without_answer(passage, example.question)


def _near_paragraph(example: Example, pool: Pool, random: Random) -> Record | None:
    """As a search would find one: of several that lack the answer's text, that with most of the question's words."""
    others = random.choices(pool.by_title[example.title] if random.random() < 0.5 else pool.all, k=_SEARCHED)
    words = _content_words(example.question)
    texts = {other.passage: lower for other in others if example.answer.lower() not in (lower := other.passage.lower())}
    if not texts:
        return None
    nearest = max(texts, key=lambda passage: sum(len(word) for word in words if word in texts[passage]))
    return without_answer(nearest, example.question)


def _other_sentence(example: Example, pool: Pool, random: Random) -> Record | None:
    """One sentence on another subject, which offers an answer of the right type."""
    other = own_sentence(pool.draw_like(example, random))
    question = shortened(example.question, pool.question_tokens(example), random)
    # A question of one word, such as "What year was it?", is answered by any such sentence.
    lacked = [word for word in _content_words(question) if word not in other.passage.lower()]
    if len(lacked) < 2 or example.answer.lower() in other.passage.lower():
        return None
    return without_answer(other.passage, question)


def _content_words(question: str) -> list[str]:
    return [word for word in re.findall(r"\w+", question.lower()) if word not in FUNCTION_WORDS]


def _not_listed(example: Example, pool: Pool, random: Random) -> Record | None:
    """A form that lacks the field, or a passage that is asked for an address or the like."""
    if random.random() < 0.6:
        made = as_form(example, pool, random, has_answer=False)
    else:
        made = lacking_value(own_sentence(example) if random.random() < 0.6 else example, pool, random)
    return without_answer(made.passage, made.question) if made else None


def _cut(example: Example, pool: Pool, random: Random) -> Record | None:
    """The question's own paragraph, without the answer's sentence."""
    rest = example.passage.replace(own_sentence(example).passage, "").replace("  ", " ").strip()
    return without_answer(rest, example.question) if rest and example.answer.lower() not in rest.lower() else None


def _swapped(example: Example, pool: Pool, random: Random) -> Record | None:
    """The question with one of the words that it shares with its passage changed."""
    edits = swaps(pool.question_tokens(example), example.passage, pool, random)
    shared = [edit for edit in edits if example.question[edit[0] : edit[1]].lower() in example.passage.lower()]
    return without_answer(example.passage, applied(example.question, [random.choice(shared)])) if shared else None
