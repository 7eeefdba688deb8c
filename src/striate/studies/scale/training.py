"""Training one model. It can be killed at any time, and then goes on from its last checkpoint.

Each step's random numbers follow from the seed and the step's number alone, so the result is the
same as without the interruption.
"""

import logging
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from striate.compute.devices import full_precision
from striate.compute.products import quickest_dtype
from striate.errors import InputError
from striate.io import torch_files
from striate.progress import progress
from striate.studies.scale.architectures import batches, build
from striate.studies.scale.digits import render_each
from striate.studies.scale.mnist import Split
from striate.studies.scale.presets import IMPRINTED, Setup

log = logging.getLogger(__name__)

WEIGHT_DECAY = 1e-4
WARM_UP = 0.05  # of the steps, if the rate decays
IMPRINTING_IMAGES = 200


def train(
    setup: Setup, digits: dict[str, Split], device: torch.device, checkpoint: Path, key: str
) -> dict[str, Any]:
    """The `state` with the least validation loss, the learning `curve`, and how they came about.

    A checkpoint counts only if it has the same `key`, which names all that training depends on.
    """
    with full_precision(), torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(setup.seed)
        network = build(setup).to(device)
        if setup.architecture in IMPRINTED:
            result = imprint_and_fit(network, setup, digits, device)
        else:
            result = Descent(network, setup, digits, device).run(checkpoint, key)
    return result | {"setup": asdict(setup), "device": device.type}


class Descent:
    """Gradient descent with Adam, which keeps the weights that validate best."""

    def __init__(
        self, network: Any, setup: Setup, digits: dict[str, Split], device: torch.device
    ) -> None:
        self.network, self.setup, self.digits, self.device = network, setup, digits, device
        self.optimiser = torch.optim.Adam(
            network.parameters(), setup.rate, weight_decay=WEIGHT_DECAY, fused=True
        )
        self.mixed = has_bfloat16(device)
        self.autocast = torch.autocast(device.type, torch.bfloat16, enabled=self.mixed)
        self.curve: list[dict[str, float]] = []
        self.best: dict[str, Tensor] = {}

    def run(self, checkpoint: Path, key: str) -> dict[str, Any]:
        steps, done = self.setup.steps, self.resume(checkpoint, key)
        precision = "bfloat16 and float32" if self.mixed else "float32"
        log.info("Training from step %d of %d on %s, in %s.", done, steps, self.device, precision)
        interval = math.ceil(steps / self.setup.checks)
        with progress(f"Training {checkpoint.stem}", steps, "steps") as bar:
            bar.update(done)
            for start in range(done, steps, interval):
                stop, losses = min(start + interval, steps), []
                for step in range(start, stop):
                    losses.append(self.step(step))
                    bar.update()
                self.check(stop, torch.stack(losses).mean().item())
                self.save(checkpoint, key)
        return {"state": self.best, "curve": self.curve, "precision": precision}

    def step(self, step: int) -> Tensor:
        images, labels = self.batch(step)
        torch.manual_seed(np.random.default_rng([self.setup.seed, 0, step]).integers(2**63))
        self.optimiser.param_groups[0]["lr"] = rate(self.setup, step)
        with self.autocast:
            loss = self.network.train().loss(images, labels)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def batch(self, step: int) -> Split:
        """Every model meets the same digits in the same order."""
        setup, (digits, labels) = self.setup, self.digits["train"]
        epoch, index = divmod(step, max(len(digits) // setup.batch_size, 1))
        order = np.random.default_rng([setup.seed, 1, epoch]).permutation(len(digits))
        rows = order[index * setup.batch_size :][: setup.batch_size]
        scales = np.random.default_rng([setup.seed, 2, step]).choice(setup.scales, len(rows))
        images = render_each(
            digits[rows].to(self.device), scales.tolist(), setup.canvas, setup.smooth
        )
        return images, labels[rows].to(self.device)

    @torch.no_grad()
    def check(self, step: int, training_loss: float) -> None:
        """Validates at the training scales only, and keeps the weights if they are the best yet."""
        digits, labels = self.digits["validation"]
        images = batches(digits, self.setup.scales, self.setup, self.device)
        logits = (
            torch.cat(list(map(self.autocast(self.network.eval().forward), images))).float().cpu()
        )
        loss = functional.cross_entropy(logits, labels).item()
        if not math.isfinite(loss):
            raise InputError(f"Training diverged by step {step}. Try another `scale.seed`.")
        if all(loss < earlier["validation_loss"] for earlier in self.curve):
            self.best = state_of(self.network)
        accuracy = (logits.argmax(1) == labels).float().mean().item()
        losses = {"training_loss": training_loss, "validation_loss": loss}
        self.curve.append({"step": step, **losses, "validation_accuracy": accuracy})
        log.info("Step %d: loss %.4f, validation %.4f, accuracy %.4f.", *self.curve[-1].values())

    def save(self, checkpoint: Path, key: str) -> None:
        states = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        so_far = {"key": key, "curve": self.curve, "best": self.best}
        torch_files.write(checkpoint, so_far | states)

    def resume(self, checkpoint: Path, key: str) -> int:
        """The number of steps that are done."""
        if not checkpoint.exists():
            return 0
        saved = torch_files.read(checkpoint)
        if saved["key"] != key:
            log.warning("%s is of other settings, digits or code. Training anew.", checkpoint)
            return 0
        self.network.load_state_dict(saved["network"])
        self.optimiser.load_state_dict(saved["optimiser"])
        self.curve, self.best = saved["curve"], saved["best"]
        return int(self.curve[-1]["step"])


@torch.no_grad()
def imprint_and_fit(
    network: Any, setup: Setup, digits: dict[str, Split], device: torch.device
) -> dict[str, Any]:
    """HMAX takes no steps, so its curve is one point."""
    train = digits["train"][0][: setup.images], digits["train"][1][: setup.images]
    examples = batches(train[0][:IMPRINTING_IMAGES], setup.scales, setup, device)
    network.imprint(torch.cat(list(examples)))
    sets = []
    count = len(train[0]) + len(digits["validation"][0])
    with progress(f"Training {setup.architecture}", count, "digits") as bar:
        for split, labels in (train, digits["validation"]):
            c2b = []
            for images in batches(split, setup.scales, setup, device):
                c2b.append(network.features(images).cpu())
                bar.update(len(images))
            sets.append([torch.cat(c2b), labels])
    curve = [{"step": 0, **network.fit(*sets)}]
    return {"state": state_of(network), "curve": curve, "precision": "float32"}


def rate(setup: Setup, step: int) -> float:
    """Constant, or a short linear rise and a cosine's fall."""
    if not setup.decay:
        return setup.rate
    rise = min((step + 1) / (WARM_UP * setup.steps), 1)
    return setup.rate * rise * (1 + math.cos(math.pi * step / setup.steps)) / 2


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return quickest_dtype(device) == torch.bfloat16


def state_of(network: torch.nn.Module) -> dict[str, Tensor]:
    return {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
