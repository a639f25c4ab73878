"""The training loop."""

import logging
import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np
import torch

from kar_reader.checkpoint import Tensors
from kar_reader.data.collate import shuffled_batches
from kar_reader.hardware import autocast
from kar_reader.models import build_model
from kar_reader.spans import relative_logits, span_loss
from kar_reader.training.optimizer import Optimizer
from kar_reader.training.run_folder import Progress, RunFolder
from kar_reader.training.setup import Setup
from kar_reader.training.team import Team
from wnenrich import Error
from wnenrich.toolkit import Array

_log = logging.getLogger("kar_reader")


class Trainer:
    def __init__(self, setup: Setup, team: Team, weights: Tensors | None = None) -> None:
        self.setup, self.team, self.config = setup, team, setup.card.config
        self.abstains = setup.card.threshold is not None
        self.steps_per_epoch = -(-len(setup.windows.pairs) // self.config.batch_size)
        self.total_steps = self.steps_per_epoch * self.config.epochs
        torch.manual_seed(self.config.seed)
        model = build_model(self.config, setup.lexicon.vector_size, setup.lexicon.encoder).to(team.device)
        if weights:
            model.load_state_dict(weights)
        self.optimizer = Optimizer(model, self.config, self.total_steps)
        self.model = team.wrap(model)
        self.seconds_on_data = 0.0

    def batches(self, first_step: int = 0) -> Iterator[Array]:
        first_epoch, skipped = divmod(first_step, self.steps_per_epoch)
        widths = self.setup.collator.widths(self.setup.windows)
        for epoch in range(first_epoch, self.config.epochs):
            random = np.random.default_rng([self.config.seed, epoch])
            yield from shuffled_batches(widths, self.config.batch_size, random)[skipped:]
            skipped = 0

    def step(self, rows: Array, step: int) -> bool:
        """Train on one batch, of which each process takes a share. Returns False if the loss is not finite."""
        team, began = self.team, time.perf_counter()
        own = rows[team.rank :: team.size]
        # A process with no row still goes through the motions, or the others would wait for it for ever.
        windows = self.setup.windows.take(own if len(own) else rows[:1])
        batch = self.setup.collator(windows).to(team.device)
        answers = torch.from_numpy(np.stack([windows.first, windows.last], 1)).to(team.device)
        self.seconds_on_data += time.perf_counter() - began

        seed = int(np.random.SeedSequence([self.config.seed, step, team.rank]).generate_state(1)[0])
        (torch.cuda.manual_seed if team.device.type == "cuda" else torch.default_generator.manual_seed)(seed)
        with autocast(team.device, self.config.precision):
            output = self.model(batch)
        losses = span_loss(relative_logits(output, batch.passage.mask, self.abstains), answers)
        (losses.sum() * (bool(len(own)) * team.size / len(rows))).backward()
        return self.optimizer.step(step)

    def run(self, folder: RunFolder, progress: Progress, report: Callable[[int, int], None]) -> None:
        """Train until the last epoch, the time budget or early stopping."""
        config, team = self.config, self.team
        began = time.monotonic() - progress.seconds
        interval = config.evaluate_every or self.steps_per_epoch

        def save() -> None:
            if team.leads:
                progress.seconds = time.monotonic() - began
                folder.save_state(self.optimizer.tensors(), self.setup.card, progress)

        def out_of_time() -> bool:
            return config.minutes is not None and team.agree(time.monotonic() - began >= 60 * config.minutes)

        if progress.step == 0:
            save()
        for rows in self.batches(progress.step):
            if progress.step % interval == 0 and team.agree(0 < config.patience <= progress.since_best):
                _log.info(f"Stopping: dev F1 has not risen in {config.patience} evaluations.")
                break
            if not self.step(rows, progress.step):
                raise Error(
                    f"The loss turned NaN or infinite at step {progress.step + 1}. {folder.path} keeps the last "
                    "good checkpoint. Start again with a lower --set learning_rate, or --set precision=float32."
                )
            progress.step += 1
            report(progress.step, self.total_steps)
            stop = out_of_time()
            if stop or progress.step % interval == 0 or progress.step == self.total_steps:
                if team.leads:
                    self._evaluate(folder, progress, began)
                save()
            elif progress.step % config.save_every == 0:
                save()
            if stop and progress.step < self.total_steps:
                _log.info("Stopping: the time budget is spent. --resume with more --minutes goes on.")
                break

    def _evaluate(self, folder: RunFolder, progress: Progress, began: float) -> None:
        model, card = self.optimizer.averaged, self.setup.card
        dev, threshold, predictions = self.setup.dev.run(model, card.longest_answer, self.abstains)
        train = self.setup.sample.run(model, card.longest_answer, self.abstains, threshold).scores
        epoch, seconds = progress.step / self.steps_per_epoch, time.monotonic() - began
        entry: dict[str, Any] = {
            "step": progress.step,
            "epoch": epoch,
            "seconds": seconds,
            "train": train,
            "dev": dev,
        }
        progress.history.append(entry)
        if progress.since_best == 0:
            best = msgspec.structs.replace(card, threshold=threshold, notes=card.notes | entry)
            folder.save_model(model.state_dict(), best, predictions)
        folder.save_metrics(progress.history)
        _log.info(
            f"epoch {epoch:.2f}, {seconds / 60:.1f} min: train loss {train['loss']:.3f}, F1 {train['f1']:.2f}; "
            f"dev loss {dev['loss']:.3f}, EM {dev['exact_match']:.2f}, F1 {dev['f1']:.2f}"
        )
