"""Passages with an added sentence that looks like the answer's, and is about something else."""

from random import Random

from kar_reader.data.augment.pool import FUNCTION_WORDS, QUESTION_WORDS, Edit, Example, Pool, Token, applied
from kar_reader.data.augment.swaps import noun_swap, swaps
from kar_reader.data.sentences import sentence_ends
from wnenrich import Record

_FORMS_OF_DO = ("do", "does", "did")
_AUXILIARIES = (*_FORMS_OF_DO, "is", "are", "was", "were", "has", "have", "had", "can", "could", "will", "would")
_PREPOSITIONS = {"when": "in", "where": "in", "why": "because of", "how": "by"}


def misleading(example: Example, pool: Pool, random: Random) -> Record | None:
    if (false_answer := pool.draw_like(example, random).answer).lower() in example.passage.lower():
        return None
    ends = sentence_ends(example.passage)
    make = _from_question if random.random() < 0.8 else _from_answers_sentence
    if not (sentence := make(example, false_answer, pool, random)):
        return None
    outside = [end for end in ends if not example.answer_start < end < example.answer_end]
    place = random.choice(outside) if random.random() < 0.7 else ends[-1]
    return example.edited([(place, place, f" {sentence}" if place else f"{sentence} ")]).record()


def _changes(tokens: list[Token], example: Example, pool: Pool, random: Random) -> list[Edit]:
    edits = swaps(tokens, example.passage, pool, random) or noun_swap(tokens, example.passage, pool, random)
    return random.sample(edits, random.randint(1, len(edits))) if edits else []


def _from_answers_sentence(example: Example, false_answer: str, pool: Pool, random: Random) -> str | None:
    """A near copy, with some of the words that it shares with the question changed."""
    start, end = example.sentence
    shared = [
        token
        for token in pool.passage_tokens(example)
        if start <= token.start and token.end <= end and token.text.lower() in example.question.lower()
        if token.end <= example.answer_start or example.answer_end <= token.start
    ]
    edits = [
        edit
        for edit in _changes(shared, example, pool, random)
        if example.passage[edit[0] : edit[1]] in example.question
    ]
    if not edits:
        return None
    edits.append((example.answer_start, example.answer_end, false_answer))
    return applied(example.passage[start:end], [(a - start, b - start, new) for a, b, new in edits]).strip()


def _from_question(example: Example, false_answer: str, pool: Pool, random: Random) -> str | None:
    """The question, changed, as a statement of the false answer."""
    tokens = [token for token in pool.question_tokens(example) if token.text != "?"]
    asking = next((place for place, token in enumerate(tokens) if token.text.lower() in QUESTION_WORDS), None)
    if asking is None:
        return None
    after = _end_of_asking_phrase(tokens, asking)
    if not (edits := _changes(tokens[:asking] + tokens[after:], example, pool, random)):
        return None

    def text(first: int, last: int) -> str:
        if first >= last:
            return ""
        start, end = tokens[first].start, tokens[last - 1].end
        inside = [(a - start, b - start, new) for a, b, new in edits if start <= a and b <= end]
        return applied(example.question[start:end], inside)

    words = [token.text.lower() for token in tokens]
    counted = text(asking + 2, after) if words[asking : asking + 2] == ["how", "many"] else ""
    phrase = f"{false_answer} {counted}"
    fronted = all(token.tag in ("IN", "TO") for token in tokens[:asking])
    inverted = after + 1 < len(tokens) and words[after] in _AUXILIARIES and not tokens[after + 1].tag.startswith("VB")
    if fronted and inverted:  # "In what year was X built" becomes "X was built in ...".
        verb = next((i for i in range(after + 2, len(tokens)) if tokens[i].tag.startswith("VB")), len(tokens))
        auxiliary = "" if words[after] in _FORMS_OF_DO else words[after]
        preposition = text(0, asking).lower() or (_PREPOSITIONS.get(words[asking], "") if after == asking + 1 else "")
        parts = [text(after + 1, verb), auxiliary, text(verb, len(tokens)), preposition, phrase]
    else:
        parts = [text(0, asking), phrase, text(after, len(tokens))]
    sentence = " ".join(" ".join(parts).split())
    return sentence[0].upper() + sentence[1:] + "."


def _end_of_asking_phrase(tokens: list[Token], asking: int) -> int:
    """Past "who", "what kind of bird" or "how many ships"."""
    word, end = tokens[asking].text.lower(), asking + 1
    if word == "how" and end < len(tokens) and tokens[end].text.lower() not in _AUXILIARIES:
        end += 1
    while word in ("what", "which", "how") and end < len(tokens):
        token = tokens[end]
        is_of = token.text == "of" and tokens[end - 1].text in ("kind", "type", "sort")
        if not is_of and (not token.tag.startswith(("NN", "JJ")) or token.text.lower() in FUNCTION_WORDS):
            break
        end += 1
    return end
