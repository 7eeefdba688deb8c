"""A zoo entry's `pool`: each map averaged to N × N, or the class token alone."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from striate.errors import InputError, first_few
from striate.models.layers.layout import Layout, Map, from_shape


def pooled_layouts(
    layouts: Mapping[str, Layout], pool: int | str, are_named: bool
) -> dict[str, Layout]:
    """Of the layers that remain. None may drop out if they `are_named` in the entry's `layers`."""
    if isinstance(pool, str):
        return class_tokens(layouts, are_named)
    unknown = [name for name, x in layouts.items() if not x.maps and not x.is_vector]
    if unknown:
        raise InputError(
            "It has a `pool`, but Striate cannot tell the rows and columns of "
            f"{with_shapes(unknown, layouts)}. Give it `layers` that leave out such a layer, or "
            "make that a square map of channels × rows × columns. Features from elsewhere need "
            "more or fewer channels than rows."
        )
    if not any(layout.maps for layout in layouts.values()):
        raise InputError(
            "It has a `pool`, but no maps to average: its layers are vectors "
            f"({first_few(layouts)}). Give them as channels × rows × columns, or remove `pool`."
        )
    return {name: averaged(layout, pool) for name, layout in layouts.items()}


def layouts_by_shape(
    shapes: Mapping[str, tuple[int, ...]], pool: int | str | None
) -> dict[str, Layout]:
    """Of features from elsewhere, as they will be scored."""
    if isinstance(pool, str):
        raise InputError(
            "Striate cannot tell a class token in features from elsewhere. Give it as a layer of "
            "its own, such as tokens[:, 0], and remove `pool`."
        )
    layouts = {name: from_shape(shape) for name, shape in shapes.items()}
    if not pool:
        return layouts
    smaller = pooled_layouts(layouts, pool, are_named=True)
    require_effect([(layouts, smaller)])
    return smaller


def require_effect(pairs: Iterable[tuple[Mapping[str, Layout], Mapping[str, Layout]]]) -> None:
    """Takes the layouts before and after pooling, for each setting that has a `pool`.

    It is enough that one setting is pooled, so a grid's largest `pool` may leave the maps whole.
    """
    layers = [(before[name], after[name]) for before, after in pairs for name in after]
    if layers and all(before.units == after.units for before, after in layers):
        side = max(max(x.rows, x.columns) for before, _ in layers for x in before.maps)
        raise InputError(
            f"Its `pool` changes nothing, since no map has more than {side} × {side} places. "
            + ("Give a smaller one, or remove it." if side > 1 else "Remove it.")
        )


def class_tokens(layouts: Mapping[str, Layout], are_named: bool) -> dict[str, Layout]:
    lacking = [name for name, layout in layouts.items() if not layout.has_class_token]
    if len(lacking) == len(layouts) or (lacking and are_named):
        raise InputError(
            "It has `pool: cls`, but Striate finds no class token in "
            f"{with_shapes(lacking, layouts)}. That is the first token, before those of the image, "
            "in a network with a parameter named cls_token, class_token or class_embedding. Choose "
            "other `layers`, or `pool: 1`."
        )
    return {
        name: Layout((layout.maps[0].outer * layout.maps[0].inner,))
        for name, layout in layouts.items()
        if name not in lacking
    }


def with_shapes(names: list[str], layouts: Mapping[str, Layout]) -> str:
    return first_few((f"{x} ({' × '.join(map(str, layouts[x].shape))})" for x in names), 3)


def averaged(layout: Layout, side: int) -> Layout:
    """A vector stays as it is, and so does a smaller map. Tokens outside the grid are dropped."""
    maps = tuple(
        Map(each.outer, min(each.rows, side), min(each.columns, side), each.inner)
        for each in layout.maps
    )
    if len(maps) != 1:
        return Layout((sum(each.units for each in maps),), maps) if maps else layout
    outer, rows, columns, inner, *_ = maps[0]
    shape = (outer, rows, columns) if inner == 1 else (outer, rows, columns, inner)
    return Layout(shape[1:] if outer == 1 < inner else shape, maps)


def pooled(values: Tensor, layout: Layout, pool: int | str) -> Tensor:
    """From images × units in this layout to images × the units that `pooled_layouts` tells."""
    if isinstance(pool, str):
        return values.reshape(-1, *layout.maps[0].shape)[:, :, 0].flatten(1).clone()
    parts = []
    for (each, part), small in zip(layout.parts(), averaged(layout, pool).maps, strict=True):
        maps = each.cells(values[:, part]).flatten(0, 1).movedim(-1, 1)
        means = functional.adaptive_avg_pool2d(maps, (small.rows, small.columns))
        parts.append(means.movedim(1, -1).reshape(len(values), -1))
    return torch.cat(parts, dim=1) if parts else values


def pooled_array(features: np.ndarray, pool: int | str) -> np.ndarray:
    """Features from elsewhere, with the images on their first axis, as images × units."""
    values = torch.from_numpy(features.reshape(len(features), -1).astype(np.float64))
    return pooled(values, from_shape(features.shape[1:]), pool).numpy()
