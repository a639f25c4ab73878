"""A task that a tiny reader learns in seconds, and the tiny reader."""

import random

import torch

import wnenrich
from helpers import pretrained_tokenizer, write_squad
from kar_reader.config import preset
from kar_reader.data.collate import Collator
from kar_reader.data.encoder import Encoder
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


def tiny_model(name, vectors, encoder=None, **changes):
    """In float64, with every weight random, so that no term hides behind a zero."""
    config = preset(name).with_changes(TINY | changes)
    wordnet = wnenrich.WordNet() if config.synonymy_embedding else None
    lexicon = Lexicon(config, load_vectors(str(vectors)), None, wordnet, encoder and Encoder.fetch(str(encoder)))
    torch.manual_seed(0)
    model = build_model(config, lexicon.vector_size, lexicon.encoder).double().eval()
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return model, lexicon


def batch_of(pairs, lexicon, chi=3, **options):
    examples = Examples(pairs, chi)
    return Collator(examples, lexicon)(examples.reading_windows(lexicon.config.window), **options)
