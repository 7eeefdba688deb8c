"""Which images are the same or nearly so. docs/your-data.md describes the method."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from striate.io.images import read_image
from striate.progress import progress

SIDE, ZOOM_SIDE = 64, 48  # px of a thumbnail, and of those that show an image's middle
ZOOMS = 2 ** np.linspace(0, 1, 7)  # close enough that a zoom between two of them is recognised
FINE, COARSE, NEIGHBOURHOOD = 1, 2, 4  # the σ of Gaussians, in px of a thumbnail
COLOUR = 0.5  # its weight: a picture is alike in other colours, and an isoluminant one no blank
FAINT = 0.1  # of an image's mean contrast energy; fainter regions are not amplified further
BLANK = 0.01  # grey levels of contrast

ALIKE = 0.4  # the correlation that links two images of a set of up to FEW
FEW = 500
PER_TENFOLD = 0.06  # by which unrelated photographs' best correlation grows with their number
ZOOM_HANDICAP = 0.25  # among many small thumbnails, chance correlations are higher by this
COPIES = 0.9  # a group whose images all correlate so well with its first is never split
CHAIN, PIECE = 1 / 3, 1 / 10  # a group over the first share of a set is cut down to the second
LANCZOS = Image.Resampling.LANCZOS
BLOCK = 256  # images that are compared with all others at once


class Signature(NamedTuple):
    digest: bytes
    whole: np.ndarray  # the `edges` of the image
    zoomed: np.ndarray  # those of its middle, for each of ZOOMS


def signatures(paths: Sequence[Path]) -> Iterator[Signature]:
    with progress("Comparing", len(paths), "images") as bar:
        for path in paths:
            yield signature(read_image(path))
            bar.update()


def signature(image: Image.Image) -> Signature:
    side = 2 * ZOOM_SIDE
    channels = [each.convert("F").resize((side, side), LANCZOS) for each in image.split()]
    grey = Image.fromarray(np.array(channels).mean(axis=0))
    whole = np.array([each.resize((SIDE, SIDE), LANCZOS) for each in channels])
    zoomed = [
        grey.resize((ZOOM_SIDE, ZOOM_SIDE), LANCZOS, (margin, margin, side - margin, side - margin))
        for margin in (side - side / ZOOMS) / 2
    ]
    return Signature(
        pixel_digest(image),
        edges(COLOUR * whole + (1 - COLOUR) * whole.mean(axis=0)),
        np.array([edges(np.array([each])) for each in zoomed]),
    )


def pixel_digest(image: Image.Image) -> bytes:
    """Equal for identical images, whatever their format, and for blanks of one colour."""
    if image.getcolors(maxcolors=1):
        image = image.crop((0, 0, 1, 1))
    return hashlib.sha256(str(image.size).encode() + image.tobytes()).digest()


def edges(small: np.ndarray) -> np.ndarray:
    """A thumbnail (channels first), band-passed and evened out in contrast; all 0 if blank."""
    band = gaussian_filter(small, FINE, axes=(1, 2)) - gaussian_filter(small, COARSE, axes=(1, 2))
    energy = gaussian_filter((band**2).mean(axis=0), NEIGHBOURHOOD)
    if energy.mean() < BLANK**2:
        band[:] = 0
    else:  # or one strong edge, such as a horizon, would make two photographs alike
        band /= np.sqrt(energy + FAINT * energy.mean())
    return band[:, ::2, ::2].ravel()


def unit_vectors(images: Iterable[Signature], count: int) -> tuple[np.ndarray, ...]:
    """The distinct images' `whole`, their `zoomed` by zoom, and the row of each of all `count`."""
    whole = np.empty((count, 3 * (SIDE // 2) ** 2), np.float32)
    zoomed = np.empty((len(ZOOMS), count, (ZOOM_SIDE // 2) ** 2), np.float32)
    row_of: dict[bytes, int] = {}
    rows = []
    for image in images:
        rows.append(row_of.setdefault(image.digest, len(row_of)))
        whole[rows[-1]], zoomed[:, rows[-1]] = image.whole, image.zoomed
    whole, zoomed = whole[: len(row_of)], zoomed[:, : len(row_of)]
    for vectors in whole, *zoomed:
        has_edges = normalise(vectors)
        # What all images share, such as an aperture or a fixation mark, makes no two of them alike.
        np.subtract(vectors, vectors.mean(axis=0), out=vectors, where=has_edges)
        normalise(vectors)
    return whole, zoomed, np.array(rows)


def normalise(vectors: np.ndarray) -> np.ndarray:
    """Scales the rows to length 1 in place, and tells which were not 0."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    np.divide(vectors, lengths, out=vectors, where=lengths > 0)
    return lengths > 0


def strongest_links(whole: np.ndarray, zoomed: np.ndarray, least: float) -> sparse.coo_array:
    """The correlations above `least`, but only those of a maximum spanning forest.

    It joins the same images as all of them would, at every threshold, with under one link each.
    """
    count = len(whole)
    forest = sparse.csr_array((count, count))
    for start in range(0, count, BLOCK):
        block, earlier = slice(start, start + BLOCK), slice(start + BLOCK)
        correlations = whole[block] @ whole[earlier].T
        for middle in zoomed[1:]:
            for a, b in (middle, zoomed[0]), (zoomed[0], middle):
                correlations = np.maximum(correlations, a[block] @ b[earlier].T - ZOOM_HANDICAP)
        rows, columns = np.nonzero(np.tril(correlations > least, k=start - 1))
        pairs = (rows + start).astype(np.int32), columns.astype(np.int32)
        links = sparse.csr_array((-correlations[rows, columns], pairs), shape=forest.shape)
        forest = minimum_spanning_tree(forest + links)
    return sparse.coo_array(-forest)


def near_duplicates(
    images: Iterable[Signature], count: int, fills_folds: Callable[[np.ndarray], bool]
) -> tuple[np.ndarray, bool]:
    """For each image the first of its group, and whether alike images had to be parted.

    Images that are linked, directly or through others, form a group. In a set of gratings that may
    be all of them, so the weakest links are cut until no group is too large and the folds fill.
    """
    vectors, zoomed, rows = unit_vectors(images, count)
    least = ALIKE + PER_TENFOLD * math.log10(max(len(vectors) / FEW, 1))
    links = strongest_links(vectors, zoomed, least)
    most = np.full(len(vectors), CHAIN * count)  # images in the group of each
    parted = False
    # Each bound lies a little nearer to 1, and the last cuts any link.
    for bound in [*(1 - (1 - least) * 0.85 ** np.arange(1, 60)), np.inf, np.inf]:
        group = connected_components(links, directed=False)[1]
        groups = np.unique(group[rows], return_index=True)[1][group[rows]]
        loose = in_loose_group(vectors, group)
        to_cut = loose & (np.bincount(group[rows])[group] > most)
        most[to_cut] = PIECE * count
        if not to_cut.any():
            if not loose.any() or fills_folds(groups):
                break
            to_cut = loose
        links.data[to_cut[links.row] & (links.data < bound)] = 0
        links.eliminate_zeros()
        parted = True
    return groups, parted


def in_loose_group(vectors: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each image, whether its group is more than copies of one picture."""
    _, firsts, sizes = np.unique(group, return_index=True, return_counts=True)
    loose = np.zeros(len(firsts), bool)
    for number in np.flatnonzero(sizes > 1):
        loose[number] = (vectors[group == number] @ vectors[firsts[number]]).min() < COPIES
    return loose[group]
