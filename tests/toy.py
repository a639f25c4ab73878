"""A task that a tiny reader learns in seconds, and the tiny reader."""

import random

import msgspec
import numpy as np
import torch

import wnenrich
from helpers import pretrained_tokenizer, write_squad
from kar_reader.backends.pytorch import to_tensors
from kar_reader.data.batch import Inputs
from kar_reader.data.collate import Collator
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.vectors import load_vectors
from kar_reader.data.windows import reading_windows
from kar_reader.models import build_model, preset
from kar_reader.models.encoders import fetch_encoder
from wnenrich import toolkit

ANIMALS = ["otter", "horse", "crow", "wolf", "goat", "shark"]
FOODS = ["fish", "hay", "corn", "meat", "grass", "squid"]
WORDS = [*ANIMALS, *FOODS, *["the", "eats", "eat", "what", "does", ".", "?", "cavalry", "maize", "supergrass"]]
TINY = {"hidden_size": 8, "attention_size": 6, "character_size": 4, "precision": "float32"}


def write_vectors(path, size=10):
    rng = random.Random(0)
    path.write_text("".join(f"{word} {' '.join(f'{rng.gauss(0, 1):.3f}' for _ in range(size))}\n" for word in WORDS))
    return path


def write_task(path, passages, seed, unanswerable=False):
    rng, paragraphs = random.Random(seed), []
    for number in range(passages):
        animals, foods = rng.sample(ANIMALS, 4), rng.sample(FOODS, rng.randint(2, 3))
        context = " ".join(f"The {animal} eats {food}." for animal, food in zip(animals, foods, strict=False))
        qas = [
            {
                "id": f"{number}-{animal}",
                "question": f"What does the {animal} eat?",
                "answers": [{"text": food, "answer_start": context.index(food)} for food in foods[i : i + 1]],
            }
            for i, animal in enumerate(animals[: len(foods) + unanswerable])
        ]
        paragraphs.append((context, qas))
    return write_squad(path, *paragraphs)


def write_encoder(folder, kind, tokenizer, **changes):
    """A tiny, random transformer with a real tokenizer."""
    import transformers

    tokenizer = pretrained_tokenizer(tokenizer)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), initializer_range=0.2, **sizes, **changes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def usable(model, settings):
    """Those of the settings that this model has, and its name."""
    return {name: value for name, value in settings.items() if name in preset(model).flat()} | {"model": model}


def new_model(config, vectors=None, encoder=None):
    inputs, pretrained = msgspec.convert(config.flat(), Inputs), encoder and fetch_encoder(str(encoder))
    wordnet = wnenrich.WordNet() if inputs.synonymy_embedding else None
    lexicon = Lexicon(inputs, vectors and load_vectors(str(vectors)), None, wordnet, pretrained and pretrained.config)
    torch.manual_seed(0)
    model = build_model(config, lexicon).eval()
    if pretrained:
        model.network.load_state_dict(pretrained.network.state_dict())
    return model, lexicon


def tiny_model(name, vectors, encoder=None, **changes):
    """In float64, with every weight random, so that no term hides behind a zero."""
    model, lexicon = new_model(preset(name).with_changes(usable(name, TINY) | changes), vectors, encoder)
    for weights in model.double().parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return model, lexicon


def examples_of(pairs, chi=3):
    """By way of each pair's own lists, which the package's code does not use."""
    from wnenrich.links.columns import Links
    from wnenrich.text.tokens import Tokens

    passages = {id(pair.passage): pair.passage for pair in pairs}
    records = [
        wnenrich.Record(
            text.text, [wnenrich.Question(p.question.text, p.id, p.answers) for p in pairs if p.passage is text]
        )
        for text in passages.values()
    ]
    texts = [*passages.values(), *(pair.question for pair in pairs)]

    def joined(name):
        return np.concatenate([getattr(text, name) for text in texts])

    tokens = Tokens(
        toolkit.offsets_of([len(text) for text in texts]),
        joined("starts"),
        joined("ends"),
        *toolkit.number(word for text in texts for word in text.tokens),
        *toolkit.number(tag for text in texts for tag in text.tags),
        None if texts[0].heads is None else joined("heads"),
    )
    offsets = toolkit.offsets_of([len(row) for text in texts for row in text.z])
    columns = {name: np.concatenate([text.links[name].values for text in texts]) for name in texts[0].links}
    return Examples.of([wnenrich.Annotations(records, tokens, Links(offsets, columns))], chi)


def batch_of(pairs, lexicon, chi=3, **options):
    return batch_of_examples(examples_of(pairs, chi), lexicon, **options)


def batch_of_examples(examples, lexicon, **options):
    batch = Collator(examples, lexicon)(reading_windows(examples, lexicon.inputs.window), **options)
    return to_tensors(batch, torch.device("cpu"))
