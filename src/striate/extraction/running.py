"""Running a model over images, a batch at a time, and keeping its layers' outputs."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from striate.compute.devices import choose_device, full_precision, parallel_map
from striate.compute.gpu_trial import is_out_of_memory
from striate.compute.randomness import seeded
from striate.errors import InputError
from striate.models.grid import Setting, about_setting
from striate.models.layers.forward import device_of, evaluating
from striate.models.layers.readout import Readout
from striate.progress import progress

log = logging.getLogger(__name__)

BATCH_SIZE = 32
CPU_BATCH_SIZE = 8  # more outgrows the caches
BATCH_BYTES = 2**28  # the most that one batch's layers may take, unless one image needs more


@contextmanager
def running(module: nn.Module, device: str) -> Iterator[torch.device]:
    """In eval mode on the device, with any noise seeded. Afterwards the module is as it was."""
    target = choose_device(device)
    home = device_of(module)
    try:
        with evaluating(module), full_precision(), seeded(0, target):
            module.to(target)
            yield target
    finally:
        module.to(home)


class Network(NamedTuple):
    """A model at one setting of its grid, or else the model."""

    setting: Setting
    readout: Readout
    # Makes a decoded RGB image the module's input, as a rule channels × height × width.
    transform: Callable[[Any], Tensor]


class Extraction:
    """The networks' layers for the images at `paths`. Use it inside `running`."""

    def __init__(
        self,
        networks: Sequence[Network],
        paths: Sequence[str | Path],
        device: torch.device,
        batch_size: int,
    ) -> None:
        self.networks, self.paths, self.device = networks, paths, device
        self.units = {x.setting.name(k): n for x in networks for k, n in x.readout.units.items()}
        widest = max(sum(layer.units for layer in each.readout.layers) for each in networks)
        fitting = BATCH_BYTES // (4 * widest)
        fitting = min(fitting, CPU_BATCH_SIZE) if device.type == "cpu" else fitting
        self.batch_size = max(min(batch_size, fitting), 1)

    def inputs(self, paths: Sequence[str | Path]) -> list[Tensor]:
        """A batch for each network. An image is decoded once, and transformed once in each way."""
        from striate.io.images import read_image

        transforms = [network.transform for network in self.networks]
        firsts = [transforms.index(transform) for transform in transforms]
        distinct = sorted(set(firsts))

        def views(path: str | Path) -> list[Tensor]:
            image = read_image(Path(path))
            return [transforms[first](image) for first in distinct]

        stacks = map(torch.stack, zip(*parallel_map(views, paths), strict=True))
        batches = dict(zip(distinct, stacks, strict=True))
        return [batches[first] for first in firsts]

    def batches(self) -> Iterator[tuple[slice, dict[str, Tensor]]]:
        """A batch's rows among the images, and one network's layers, images × units on the CPU."""
        start = 0
        while paths := self.paths[start : start + self.batch_size]:
            rows = slice(start, start + len(paths))
            try:
                for (setting, readout, _), images in zip(
                    self.networks, self.inputs(paths), strict=True
                ):
                    with about_setting(setting):
                        layers = readout.respond(images.to(self.device))
                    yield rows, {setting.name(x): layers.pop(x).cpu() for x in [*layers]}
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                self.shrink(len(paths))
            else:
                start = rows.stop

    def fill(self, arrays: Mapping[str, Any]) -> None:
        """`arrays` has an array or HDF5 dataset of images × units for each layer."""

        def store(rows: slice, layers: dict[str, Tensor]) -> int:
            for name, values in layers.items():
                arrays[name][rows] = values.numpy()
            return rows.stop - rows.start if last in layers else 0

        last = next(reversed(self.units))
        # One batch is written while the next is computed.
        with (
            progress("Extracting", len(self.paths), "images") as bar,
            ThreadPoolExecutor(1) as disk,
        ):
            writing = disk.submit(int)
            for rows, layers in self.batches():
                bar.update(writing.result())
                writing = disk.submit(store, rows, layers)
            bar.update(writing.result())

    def shrink(self, failed: int) -> None:
        if failed == 1:
            raise InputError("One image needs more than the GPU's memory. Set `device: cpu`.")
        self.batch_size = failed // 2
        log.warning("Out of GPU memory. Going on with batches of %d.", self.batch_size)
