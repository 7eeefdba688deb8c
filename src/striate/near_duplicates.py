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

from striate.images import read_image
from striate.progress import progress

SIDE = 64  # px of the thumbnail; the next three are the σ of Gaussians on it
FINE, COARSE, NEIGHBOURHOOD = 1, 2, 4
COLOUR = 0.5  # its weight: a picture is alike in other colours, and an isoluminant one no blank
FAINT = 0.1  # of an image's mean contrast energy; fainter regions are not amplified further
BLANK = 0.01  # grey levels of contrast

ALIKE = 0.4  # the correlation that links two images of a set of up to FEW
FEW = 500
PER_TENFOLD = 0.06  # by which unrelated photographs' best correlation grows with their number
COPIES = 0.9  # a group whose images all correlate so well with its first is never split
CHAIN, PIECE = 1 / 3, 1 / 10  # a group over the first share of a set is cut down to the second
BLOCK = 256  # images that are compared with all others at once


class Signature(NamedTuple):
    digest: bytes
    edges: np.ndarray


def signatures(paths: Sequence[Path]) -> Iterator[Signature]:
    with progress("Comparing", len(paths), "images") as bar:
        for path in paths:
            image = read_image(path)
            yield Signature(pixel_digest(image), edges(image))
            bar.update()


def pixel_digest(image: Image.Image) -> bytes:
    """Equal for identical images, whatever their format, and for blanks of one colour."""
    if image.getcolors(maxcolors=1):
        image = image.crop((0, 0, 1, 1))
    return hashlib.sha256(str(image.size).encode() + image.tobytes()).digest()


def edges(image: Image.Image) -> np.ndarray:
    """A band-passed thumbnail with its contrast evened out, as a vector. A blank's is all 0."""
    channels = [
        c.convert("F").resize((SIDE, SIDE), Image.Resampling.LANCZOS) for c in image.split()
    ]
    small = np.array(channels)
    small = COLOUR * small + (1 - COLOUR) * small.mean(axis=0)
    band = gaussian_filter(small, FINE, axes=(1, 2)) - gaussian_filter(small, COARSE, axes=(1, 2))
    energy = gaussian_filter((band**2).mean(axis=0), NEIGHBOURHOOD)
    if energy.mean() < BLANK**2:
        band[:] = 0
    else:  # or one strong edge, such as a horizon, would make two photographs alike
        band /= np.sqrt(energy + FAINT * energy.mean())
    return band[:, ::2, ::2].ravel()


def unit_vectors(images: Iterable[Signature], count: int) -> tuple[np.ndarray, np.ndarray]:
    """A vector for each distinct image, and for each of the `count` images its vector's row."""
    vectors = np.empty((count, 3 * (SIDE // 2) ** 2), np.float32)
    row_of: dict[bytes, int] = {}
    rows = []
    for image in images:
        rows.append(row_of.setdefault(image.digest, len(row_of)))
        vectors[rows[-1]] = image.edges
    vectors = vectors[: len(row_of)]
    normalise(vectors)
    # What all images share, such as an aperture or a fixation mark, makes no two of them alike.
    has_edges = np.any(vectors, axis=1, keepdims=True)
    np.subtract(vectors, vectors.mean(axis=0), out=vectors, where=has_edges)
    normalise(vectors)
    return vectors, np.array(rows)


def normalise(vectors: np.ndarray) -> None:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > 0, lengths, 1)[:, None]


def strongest_links(vectors: np.ndarray, least: float) -> sparse.coo_array:
    """The correlations above `least`, but only those of a maximum spanning forest.

    It joins the same images as all of them would, at every threshold, with under one link each.
    """
    count = len(vectors)
    forest = sparse.csr_array((count, count))
    for start in range(0, count, BLOCK):
        correlations = vectors[start : start + BLOCK] @ vectors[: start + BLOCK].T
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
    vectors, rows = unit_vectors(images, count)
    least = ALIKE + PER_TENFOLD * math.log10(max(len(vectors) / FEW, 1))
    links = strongest_links(vectors, least)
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
