"""A stand-in for the question-answering pipeline that transformers dropped in 5.3."""

from collections.abc import Iterable, Mapping
from typing import Any

from kar_reader.answering import MOST_ALTERNATIVES, Answerer
from kar_reader.decoding.answers import Answer
from kar_reader.reader import Reader
from wnenrich import InputError, SettingsError
from wnenrich.toolkit import PathLike

Result = dict[str, Any]

_DEFAULTS: dict[str, Any] = {"top_k": 1, "handle_impossible_answer": False, "max_answer_len": None}
# The reader has windows and batches of its own, and always aligns to words.
_WITHOUT_EFFECT = {"doc_stride", "max_seq_len", "max_question_len", "align_to_words", "padding", "batch_size"}


def pipeline(model: PathLike | Answerer | None = None, **options: Any) -> "Pipeline":
    """`model` is a run, a Hugging Face model or a reader; by default, the bundled one.

    options: defaults for each call, and those of `Reader.load`. `device` may be a GPU's number, or -1 for the CPU.

    >>> pipeline()(question="What do otters eat?", context="Otters eat fish.")["answer"]
    'fish'
    """
    defaults = {
        name: options.pop(name) for name in _DEFAULTS.keys() | _WITHOUT_EFFECT - {"batch_size"} if name in options
    }
    if isinstance(device := options.get("device"), int):
        options["device"] = "cpu" if device < 0 else f"cuda:{device}"
    if isinstance(model, str) and model == "question-answering":
        raise SettingsError('kar_reader.pipeline has only that task. Leave it out: pipeline(model="NAME").')
    return Pipeline(model if isinstance(model, Answerer) else Reader.load(model, **options), defaults)


class Pipeline:
    def __init__(self, reader: Answerer, defaults: Mapping[str, Any]) -> None:
        self.reader, self._defaults = reader, _DEFAULTS | dict(defaults)

    def __call__(self, *inputs: Any, question: Any = None, context: Any = None, **options: Any) -> Any:
        """One result for one question, and a list for several. With `top_k` over 1, a result is itself a list."""
        if unknown := options.keys() - _DEFAULTS.keys() - _WITHOUT_EFFECT:
            raise SettingsError(f"There is no option {min(unknown)!r}. Choose from: {', '.join(_DEFAULTS)}.")
        options = self._defaults | {name: value for name, value in options.items() if value is not None}
        count, longest, may_abstain = options["top_k"], options["max_answer_len"], options["handle_impossible_answer"]
        if not 1 <= count <= MOST_ALTERNATIVES or (longest is not None and longest < 1):
            raise SettingsError(f"top_k must be from 1 to {MOST_ALTERNATIVES:,}, and max_answer_len at least 1.")
        pairs = _pairs(inputs, question, context)
        answers = self.reader.answer_all(pairs, alternatives=count - 1, always_answer=not may_abstain, longest=longest)
        results = [_one_or_list([_result(found) for found in (answer, *answer.alternatives)]) for answer in answers]
        return _one_or_list(results)


def _pairs(inputs: tuple[Any, ...], question: Any, context: Any) -> list[tuple[str, str]]:
    """(passage, question), from any of the forms that transformers took."""
    if len(inputs) == 2 and all(isinstance(text, str) for text in inputs):
        question, context = inputs
    elif inputs:
        given = inputs[0] if len(inputs) == 1 else inputs
        items: list[Any] = (
            [given] if isinstance(given, Mapping | str) or not isinstance(given, Iterable) else list(given)
        )
        if not all(isinstance(item, Mapping) and {"question", "context"} <= item.keys() for item in items):
            raise InputError("Each input must be a dictionary with a 'question' and a 'context'.")
        return [pair for item in items for pair in _pairs((), item["question"], item["context"])]
    questions: list[Any] = [question] if isinstance(question, str) or question is None else list(question)
    contexts: list[Any] = [context] * len(questions) if isinstance(context, str) or context is None else list(context)
    if len(questions) != len(contexts):
        raise InputError(f"There are {len(questions)} questions, but {len(contexts)} contexts. Give each its own.")
    if not all(isinstance(text, str) and text for text in questions + contexts):
        raise InputError("Give a question and a context, as strings that are not empty.")
    return list(zip(contexts, questions, strict=True))


def _result(answer: Answer) -> Result:
    return {"score": answer.score, "start": answer.start, "end": answer.end, "answer": answer.text}


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items
