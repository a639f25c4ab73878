"""A task that a tiny reader learns in seconds, and the tiny reader."""

import random

import torch

import wnenrich
from helpers import write_squad
from kar_reader.config import preset
from kar_reader.data.collate import Collator
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.vectors import load_vectors
from kar_reader.models import build_model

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


def tiny_model(name, vectors, **changes):
    """In float64, with every weight random, so that no term hides behind a zero."""
    config = preset(name).with_changes(TINY | changes)
    lexicon = Lexicon(
        config, load_vectors(str(vectors)), None, wnenrich.WordNet() if config.synonymy_embedding else None
    )
    torch.manual_seed(0)
    model = build_model(config, lexicon.vector_size).double().eval()
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return model, lexicon


def batch_of(pairs, lexicon, chi=3, **options):
    examples = Examples(pairs, chi)
    return Collator(examples, lexicon)(examples.reading_windows(lexicon.config.window), **options)
