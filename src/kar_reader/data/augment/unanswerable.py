"""Questions that their passage does not answer."""

from random import Random

from kar_reader.data.augment.pool import Example, Pool, applied, without_answer
from kar_reader.data.augment.recasting import restyled_passage, restyled_question
from kar_reader.data.augment.swaps import swaps
from kar_reader.data.sentences import sentence_ends
from wnenrich import Record


def unanswerable(example: Example, pool: Pool, random: Random) -> Record | None:
    record = (wrong_paragraph if random.random() < 0.75 else _swapped)(example, pool, random)
    if record is None or random.random() < 0.8:
        return record
    # Or a recast passage would be a sign that there is an answer.
    passage = restyled_passage(example._replace(passage=record.context, answer="", answer_start=0), random).passage
    return without_answer(passage, restyled_question(record.questions[0].text, random))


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


def _swapped(example: Example, pool: Pool, random: Random) -> Record | None:
    """The question with one of the words that it shares with its passage changed."""
    edits = swaps(pool.question_tokens(example), example.passage, pool, random)
    shared = [edit for edit in edits if example.question[edit[0] : edit[1]].lower() in example.passage.lower()]
    return without_answer(example.passage, applied(example.question, [random.choice(shared)])) if shared else None
