"""The training loop: when to step, score, save and stop."""

import logging
import time
from collections.abc import Callable

import msgspec

from kar_reader.backends.pytorch import as_weights
from kar_reader.training import schedule
from kar_reader.training.epochs import Epochs
from kar_reader.training.evaluation import Evaluator
from kar_reader.training.run_folder import RunFolder, TrainingState
from kar_reader.training.trainer import Trainer
from wnenrich import Error

_log = logging.getLogger("kar_reader")


class Loop:
    def __init__(
        self, trainer: Trainer, epochs: Epochs, evaluator: Evaluator, folder: RunFolder, state: TrainingState
    ) -> None:
        self._trainer, self._epochs, self._evaluator, self._folder, self._state = (
            trainer,
            epochs,
            evaluator,
            folder,
            state,
        )
        self._settings, self._world = trainer.settings, trainer.world
        self._began = time.monotonic() - state.seconds

    def run(self, progress: Callable[[int, int], None] | None) -> None:
        """Train until the last epoch, the time budget or early stopping."""
        settings, state, world = self._settings, self._state, self._world
        total = self._epochs.steps * settings.epochs
        corners = state.cycle or schedule.cycle(total)
        # A run of one epoch is scored at each quarter, so that it has a curve.
        interval = settings.evaluate_every or (self._epochs.steps if settings.epochs > 1 else -(-total // 4))
        if 0 < state.step < total and self._is_out_of_time():
            _log.warning(self._pause_notice())
            return
        for epoch, rows in self._epochs.batches(state.step):
            if state.step % interval == 0 and world.broadcast(0 < settings.patience <= state.since_best_at(interval)):
                _log.info(f"Stopping: dev F1 has not risen in {settings.patience} evaluations.")
                break
            factor = schedule.rate_factor(settings.schedule, corners, state.step)
            if not self._trainer.step(epoch, rows, state.step, factor):
                raise self._diverged(state.step + 1)
            state.step += 1
            if progress:
                progress(state.step, total)
            out_of_time = self._is_out_of_time()
            if out_of_time or state.step % interval == 0 or state.step == total:
                self.evaluate()
            elif state.step % settings.save_every == 0:
                self.save()
            if out_of_time and state.step < total:
                _log.warning(self._pause_notice())
                break
        if state.step and state.history and state.history[-1 - state.since_best]["step"] == 0:
            _log.warning("Nothing beat the model that this run started from on dev, so that is the one saved.")

    def save(self) -> None:
        if self._world.is_main:
            self._state.seconds = self._seconds()
            self._folder.save_state(self._trainer.weights(), self._evaluator.card, self._state)

    def evaluate(self) -> None:
        """Score the moving average, keep it if it is the best so far, and save."""
        if not self._world.is_main:
            return
        state = self._state
        if (found := self._evaluator()) is None:
            raise self._diverged(state.step)
        epoch, seconds = state.step / self._epochs.steps, self._seconds()
        state.history.append({"step": state.step, "epoch": epoch, "seconds": seconds, **found.scores})
        if state.since_best == 0:
            card = msgspec.structs.replace(found.card, notes=found.card.notes | state.history[-1])
            self._folder.save_model(as_weights(self._evaluator.model.state_dict()), card, found.predictions)
        self._folder.save_metrics(state.history)
        train, dev = found.scores["train"], found.scores["dev"]
        _log.info(
            (f"epoch {epoch:.2f}, {seconds / 60:.1f} min" if state.step else "before fine-tuning")
            + f": train loss {train['loss']:.3f}, F1 {train['f1']:.2f}; "
            f"dev loss {dev['loss']:.3f}, EM {dev['exact_match']:.2f}, F1 {dev['f1']:.2f}"
        )
        self.save()

    def _seconds(self) -> float:
        return time.monotonic() - self._began

    def _is_out_of_time(self) -> bool:
        minutes = self._settings.minutes
        return minutes is not None and self._world.broadcast(self._seconds() >= 60 * minutes)

    def _pause_notice(self) -> str:
        fitted = self._state.step / self._epochs.steps
        notice = f"Pausing: the time budget is spent after {fitted:.2f} of {self._settings.epochs} epochs"
        if self._settings.schedule == "cycle":
            fitting = (
                f"--epochs {int(fitted)}"
                if fitted >= 1
                else f"--epochs 1 --fraction {fitted * self._settings.fraction:.2g}"
            )
            notice += f", before the schedule's end, where a model gains most. A new run with {fitting} would fit"
        return notice + ". --resume with more --minutes goes on."

    def _diverged(self, step: int) -> Error:
        return Error(
            f"Training diverged: the loss was NaN, infinite or huge at step {step}. {self._folder.path} keeps the "
            "last good checkpoint. Start again with a lower --set learning_rate, or --set precision=float32."
        )
