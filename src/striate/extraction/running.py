"""Running a model over images, a batch at a time, and keeping its layers' outputs."""

import logging
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from striate.compute.devices import choose_device, full_precision, parallel_map
from striate.compute.randomness import seeded
from striate.errors import InputError
from striate.models.layers.defaults import choose_layers
from striate.models.layers.forward import device_of, evaluating
from striate.models.layers.independence import check_independence
from striate.models.layers.tracing import capture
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


class Extraction:
    """The layers that fit `patterns`, for the images at `paths`. Use it inside `running`.

    `transform` makes a decoded RGB image the module's input, as a rule channels × height × width.
    """

    def __init__(
        self,
        module: nn.Module,
        transform: Callable[[Any], Tensor],
        paths: Sequence[str | Path],
        patterns: Sequence[str] | None,
        device: torch.device,
        batch_size: int,
    ) -> None:
        self.module, self.transform, self.paths, self.device = module, transform, paths, device
        # Not one of the images, if it can be helped, so that all data sets get the same layers.
        extremes = getattr(transform, "extremes", None)
        example = extremes().to(device) if extremes else self.batch(paths[:1])[0]
        self.layers = choose_layers(module, example, patterns)
        self.noisy = check_independence(module, self.layers, example)
        fitting = BATCH_BYTES // (4 * sum(layer.units for layer in self.layers))
        fitting = min(fitting, CPU_BATCH_SIZE) if device.type == "cpu" else fitting
        self.batch_size = max(min(batch_size, fitting), 1)

    def batch(self, paths: Sequence[str | Path]) -> Tensor:
        from striate.io.images import read_image

        images = parallel_map(lambda path: self.transform(read_image(Path(path))), paths)
        return torch.stack(list(images)).to(self.device)

    def respond(self, images: Tensor) -> dict[str, Tensor]:
        """A noisy model sees one image at a time, and its noise is seeded by that one's pixels."""
        if not self.noisy:
            return capture(self.module, self.layers, images)
        responses = []
        for image in images:
            with seeded(zlib.crc32(image.float().cpu().numpy().tobytes()), self.device):
                responses.append(capture(self.module, self.layers, image[None]))
        return {name: torch.cat([each[name] for each in responses]) for name in responses[0]}

    def batches(self) -> Iterator[tuple[slice, dict[str, Tensor]]]:
        """Each batch's rows among all images, and its layers as images × units on the CPU."""
        start = 0
        while paths := self.paths[start : start + self.batch_size]:
            try:
                captured = self.respond(self.batch(paths))
            except torch.OutOfMemoryError:
                self.shrink(len(paths))
                continue
            yield slice(start, start + len(paths)), {x: captured.pop(x).cpu() for x in [*captured]}
            start += len(paths)

    def fill(self, arrays: Mapping[str, Any]) -> None:
        """`arrays` has an array or HDF5 dataset of images × units for each layer."""

        def store(rows: slice, layers: dict[str, Tensor]) -> int:
            for name, values in layers.items():
                arrays[name][rows] = values.numpy()
            return rows.stop - rows.start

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
