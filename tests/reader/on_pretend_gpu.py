"""Trains, resumes and answers with each model on a pretend GPU. test_devices.py runs it in a process of its own."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
from pretend_cuda import pretend_cuda, seen

import kar_reader

folder, train, dev, spacy, models = Path(sys.argv[1]), *sys.argv[2:5], json.loads(sys.argv[5])
torch.set_num_threads(1)
# In a CUDA build, autograd would ask the driver for streams, unless it takes another device for the accelerator.
torch.utils.rename_privateuse1_backend("unused")
torch.unused = SimpleNamespace(is_available=lambda: False)
answers = {}
with pretend_cuda():
    for model, settings in models.items():
        out, options = (
            folder / model,
            {"device": "cuda", "spacy": spacy if settings.get("dependency_embedding") else None},
        )
        kar_reader.train(train, dev, out, minutes=1e-9, **options, **settings)
        kar_reader.train(train, dev, out, resume=True, minutes=60, **options)
        found = kar_reader.Reader.load(out, device="cuda", precision="float32").predict(dev)
        answers[model] = {name: answer.score for name, answer in found.items()}
print(json.dumps({"scores": answers, "seen": seen}))
