"""An image's activations must come from that image alone, or scores would follow `batch_size`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from striate.compute.randomness import generator_states, seeded
from striate.errors import InputError
from striate.models.layers.tracing import Layer, capture, probes

ROUNDING = 1e-4  # of a layer's norm
# Another batch size may round otherwise, which half precision and thresholds magnify. So a
# difference counts only if it is well over that from changing each pixel by this fraction.
NUDGE = 1e-4
MARGIN = 10

MIXES_IMAGES = (
    "gives an image other values when the rest of its batch changes, so its scores would depend "
    "on `batch_size`. Look in or before it for a step that mixes images, such as a batch "
    "normalisation without running statistics, or a mean or maximum over the whole tensor. Make "
    "that step work on each image alone, or choose only earlier `layers`."
)
UNREPEATABLE = (
    "gives other values when it sees the same images again, so its scores could not be "
    "reproduced. Reset any state at the start of `forward`, and draw noise from a global "
    "generator (torch.randn, np.random.normal, random.gauss), which Striate seeds."
)


class Response(NamedTuple):
    rows: dict[str, Tensor]  # each layer's activations for one image
    generators: list[Any]  # the states of the random generators afterwards


def check_independence(module: nn.Module, layers: Sequence[Layer], example: Tensor) -> bool:
    """Raises unless the layers treat each image alone. Returns whether the module draws noise."""

    def respond(*images: Tensor, place: int = 0) -> Response:
        """To the image at this place in the batch."""
        with seeded(0, example.device):
            captured = capture(module, layers, torch.stack(images))
            rows = {name: values[place].nan_to_num(0, 0, 0) for name, values in captured.items()}
            return Response(rows, generator_states(example.device))

    image, faint, strong = probes(example)
    first, other_company = respond(image, faint), respond(image, strong)
    with seeded(0, example.device):
        noisy = first.generators != generator_states(example.device)
    if noisy or differences(first, other_company):
        refuse(differences(first, respond(image, faint)), UNREPEATABLE)
    # Poisson noise, for one, takes more or fewer random numbers for other images.
    if first.generators == other_company.generators:
        refuse(differences(first, other_company), MIXES_IMAGES)
    if not noisy and (moved := differences(first, respond(strong, faint, image, place=2))):
        signs = torch.rand(image.shape, generator=torch.Generator().manual_seed(0)) - 0.5
        nudged = differences(first, respond(image * (1 + NUDGE * signs.sign().to(image)), faint))
        beyond = {x: size for x, size in moved.items() if size > MARGIN * nudged.get(x, ROUNDING)}
        refuse(beyond, MIXES_IMAGES)
    return noisy


def differences(first: Response, second: Response) -> dict[str, float]:
    """Relative to each layer's norm, for the layers that differ by more than rounding."""
    sizes = {}
    for name, a in first.rows.items():
        a, b = a.double(), second.rows[name].double()
        sizes[name] = ((a - b).norm() / torch.maximum(a.norm(), b.norm())).item()
    return {name: size for name, size in sizes.items() if size > ROUNDING}


def refuse(differing: dict[str, float], reason: str) -> None:
    if differing:
        raise InputError(f"Layer '{next(iter(differing))}' {reason}")
