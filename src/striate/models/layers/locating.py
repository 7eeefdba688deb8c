"""Finding each layer's layout by experiment, since a shape such as 64 × 64 × 64 cannot tell.

The network sees two images of noise, and two that have one half from each. A unit's response to
those is nearer to that to the image which it has in view. Of the layouts that fit a layer's shape,
the one counts whose left and top cells best follow the left and top halves.
"""

import math
import re
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from striate.compute.randomness import seeded
from striate.models.layers.layout import Layout, Map, map_at
from striate.models.layers.tracing import Layer, capture, probes

MOST_OTHER_TOKENS = 16
# The least `contrast` that confirms a layout. Less is asked of one that was to be expected: rows
# and columns last, as torch has them, or that of an earlier layer of the same shape.
IF_EXPECTED, OTHERWISE = 0.04, 0.25
CLASS_TOKEN = re.compile(r"(.*\.)?(cls|class)(_?token|_embedding)?")  # the name of its parameter


def find_layouts(
    module: nn.Module, layers: Sequence[Layer], every: Sequence[Layer], example: Tensor, noisy: bool
) -> dict[str, Layout]:
    """Of the `layers`. One may join the maps of others among `every` layer that the module has."""
    responses = responses_to_halves(module, layers, example, noisy)
    has_class_token = any(CLASS_TOKEN.fullmatch(name) for name, _ in module.named_parameters())
    order = {layer.name: depth for depth, layer in enumerate(every)}
    found: dict[str, Layout] = {}
    for layer in layers:
        earlier = [each.shape for each in every[: order[layer.name]]]
        expected = [each.maps for each in found.values() if each.shape == layer.shape]
        distances = squared_distances(responses.pop(layer.name))
        maps = confirmed(layer.shape, earlier, expected, distances)
        found[layer.name] = Layout(
            layer.shape, maps, has_class_token and any(each.leading for each in maps)
        )
    return found


def responses_to_halves(
    module: nn.Module, layers: Sequence[Layer], example: Tensor, noisy: bool
) -> dict[str, Tensor]:
    """4 × units: to A, to B, and to B with the left half of A and with its top half."""
    a = probes(example)[2]
    b, (height, width) = a.flip(-2, -1), a.shape[-2:]
    left, top = b.clone(), b.clone()
    left[..., : width // 2] = a[..., : width // 2]
    top[..., : height // 2, :] = a[..., : height // 2, :]
    responses = []
    for batch in torch.stack([a, b, left, top]).split(1 if noisy else 4):
        with seeded(0, example.device):  # so that a model's noise is the same for all
            responses.append(capture(module, layers, batch))
    return {x.name: torch.cat([each.pop(x.name) for each in responses]).cpu() for x in layers}


def squared_distances(responses: Tensor) -> Tensor:
    """4 × units: from the left mixture's response to A's and to B's, then from the top one's."""
    return (responses[[2, 2, 3, 3]] - responses[[0, 1, 0, 1]]).double().square()


def confirmed(
    shape: tuple[int, ...],
    earlier: Sequence[tuple[int, ...]],
    expected: Sequence[tuple[Map, ...]],
    distances: Tensor,
) -> tuple[Map, ...]:
    """The maps of a layer, or none. `earlier` has the shapes of all layers before it."""
    usual = (map_at(shape, len(shape) - 2),) if len(shape) > 2 else ()
    fitting = joined(shape, earlier) if Layout(shape).is_vector else single(shape)
    by_chance = 2 / math.sqrt(math.prod(shape))  # about three standard errors
    best: tuple[Map, ...] = ()
    record = 1.0
    for maps in fitting:
        least = IF_EXPECTED if maps in (usual, *expected) else max(OTHERWISE, by_chance)
        if (score := contrast(Layout(shape, maps), distances) / least) > record:
            best, record = maps, score
    # Nothing speaks against the usual layout in a layer that is silent, as after a threshold.
    is_silent = not distances.nan_to_num(0).any()
    return usual if is_silent and usual and shape[-1] == shape[-2] > 1 else best


def single(shape: tuple[int, ...]) -> Iterator[tuple[Map, ...]]:
    """Any two neighbouring axes as rows and columns, and any one axis as a square of tokens."""
    yield from ((map_at(shape, axis),) for axis in range(len(shape) - 1))
    for axis, tokens in enumerate(shape):
        outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
        for side in range(2, math.isqrt(tokens) + 1):
            if (others := tokens - side**2) <= MOST_OTHER_TOKENS:
                yield (Map(outer, side, side, inner, leading=others),)
                yield (Map(outer, side, side, inner, trailing=others),)


def joined(shape: tuple[int, ...], earlier: Sequence[tuple[int, ...]]) -> list[tuple[Map, ...]]:
    """Any run of earlier maps that has as many units as this vector."""
    maps = [map_at(each, len(each) - 2) for each in earlier if len(each) > 2]
    runs = []
    for first in range(len(maps)):
        remaining, end = math.prod(shape), first
        while remaining > 0 and end < len(maps):
            remaining, end = remaining - maps[end].units, end + 1
        if remaining == 0:
            runs.append(tuple(maps[first:end]))
    return list(dict.fromkeys(runs))


def contrast(layout: Layout, distances: Tensor) -> float:
    """How much nearer to A the left cells are than the right, or the top than the bottom if less.

    It is 1 if each cell sees its own half alone, and about 0 for a wrong layout.
    """
    across, down = [], []
    for each, part in layout.parts():
        if min(each.rows, each.columns) > 1:
            cells = each.cells(distances[:, part]).sum(dim=(1, 4))
            left, top = cells[1::2] / (cells[::2] + cells[1::2])
            across.append(first_half_less_second(left.T))
            down.append(first_half_less_second(top))
    return min(sum(across), sum(down)) / len(across) if across else 0.0


def first_half_less_second(rows: Tensor) -> float:
    """Silent cells, which are NaN, have no say."""
    half = len(rows) // 2
    return (rows[:half].nanmean() - rows[-half:].nanmean()).nan_to_num(0).item()
