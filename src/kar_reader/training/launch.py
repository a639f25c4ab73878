"""Starting, resuming and fine-tuning runs."""

import logging
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from kar_reader.backends.hardware import choose_device, memory_advice
from kar_reader.data.annotating import Annotating
from kar_reader.data.examples import Examples
from kar_reader.data.repairs import chosen_options
from kar_reader.settings import TrainingSettings
from kar_reader.training import schedule
from kar_reader.training.assembly import assemble, check_embeddings
from kar_reader.training.distributed import joined
from kar_reader.training.epochs import Epochs, TrainingSet
from kar_reader.training.evaluation import Evaluator
from kar_reader.training.fingerprints import check_same_data, fingerprint
from kar_reader.training.loop import Loop
from kar_reader.training.run_folder import RunFolder, TrainingState
from kar_reader.training.splits import hold_out, labelled, sample_passages
from kar_reader.training.start import Start
from kar_reader.training.teacher import soft_targets
from kar_reader.training.trainer import Trainer
from wnenrich import InputError, SettingsError
from wnenrich.toolkit import PathLike, absolute_if_path

_log = logging.getLogger("kar_reader")


def train(
    train: PathLike,
    dev: PathLike | None = None,
    out: PathLike | None = None,
    *,
    resume: bool = False,
    start_from: PathLike | None = None,
    device: str | None = None,
    spacy: PathLike | None = None,
    wordnet: PathLike | None = None,
    reading: Mapping[str, Any] | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train a reader into the folder `out`. Returns the metrics of its best evaluation.

    dev: the questions that choose the best checkpoint. By default, a share of `train` is held out.
    start_from: a run to fine-tune, or "bundled".
    reading: the options of `wnenrich.read_records`, for files that are not annotated.
    settings: `model`, and any changes to that preset.
    """
    if out is None or str(out) == "-":
        raise SettingsError("Name the run folder to make, with --out.")
    folder, reading = RunFolder(Path(out)), chosen_options(reading)
    with joined(choose_device(device)) as world, folder.claimed(resume) if world.is_main else nullcontext():
        world.broadcast(None)  # Nobody reads the folder before the main process has claimed it.
        if resume:
            start = Start.resuming(folder, settings)
            reading = reading or (start.card.notes.get("reading", {}) if start.card else {})
            if dev is None and start.card and not start.card.notes.get("held_out"):
                dev = start.card.notes["dev_file"]
        else:
            start = Start.afresh(settings) if start_from is None else Start.fine_tuning(start_from, settings)
        training = start.config.training
        annotating = start.annotating([train, dev] if dev else [train], {"spacy": spacy, "wordnet": wordnet})
        check_embeddings(start.config, annotating.settings)
        examples, dev_examples = _read(train, dev, annotating, training, reading)
        data = TrainingSet(examples, training, str(train))
        config, card, lexicon, model = assemble(start, data, annotating)
        card.notes.update(dev_file=absolute_if_path(dev), held_out=dev is None, reading=reading)
        if start.card and start.card.threshold is not None and card.threshold is None:
            _log.warning(f"{train} has no unanswerable questions, so the new reader will never abstain.")

        teacher = soft_targets(config.training.teacher, examples, folder, world) if config.training.teacher else None
        epochs = Epochs(data, lexicon, training, annotating, teacher)
        state = start.state or TrainingState(fingerprint(examples), dev_fingerprint=fingerprint(dev_examples))
        if start.state and start.card:
            check_same_data(state, card, examples, dev_examples, str(out))
            planned = state.cycle or schedule.cycle(epochs.steps * start.card.config["epochs"])
            state.cycle = schedule.stretched(planned, state.step, epochs.steps * training.epochs)
        with memory_advice("Start again with a smaller --set batch_size, or a smaller --set window."):
            trainer = Trainer(model, config.training, world, card.threshold is not None)
            if start.state and start.weights:
                trainer.restore(start.weights)
            evaluator = Evaluator(trainer.optimizer.averaged, card, lexicon, data, dev_examples, annotating)
            loop = Loop(trainer, epochs, evaluator, folder, state)
            if not resume:
                loop.save()
            if world.is_main and dev is None:
                folder.save_held_out(dev_examples)
            if start_from is not None and not state.history and not state.step:
                loop.evaluate()  # So that the model it starts from stays, unless a later one beats it.
            loop.run(progress if world.is_main else None)
        return world.broadcast(state.history[-1 - state.since_best] if state.history else {})


def _read(
    train: PathLike,
    dev: PathLike | None,
    annotating: Annotating,
    settings: TrainingSettings,
    reading: Mapping[str, Any],
) -> tuple[Examples, Examples]:
    """The examples to train on, and the labelled ones to score."""
    if dev is None:
        examples, held = hold_out(labelled(annotating.read(train, reading)), settings.held_out)
        _log.info(f"With no --dev, {len(held):,} questions are held out to choose the best checkpoint.")
    else:
        held = labelled(annotating.read(dev, reading))
        if not len(held):
            raise InputError(f"{dev} has no labelled questions to score the model on. Name a file with answers.")
        examples = annotating.read(train, reading)
    return sample_passages(examples, settings.fraction), held
