"""Finding copies of one picture: re-encoded, resized, slightly cropped, brightened, turned or mirrored.

Each picture becomes a small grey square. Its low frequencies propose a few others, and a pair counts only if
the two squares, once aligned, differ nowhere. Photos of one studio set-up are alike overall, but not in
every part.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.core.errors import ImageError
from eyeline.core.geometry.pixels import Pixels, to_grey
from eyeline.core.progress import UNWATCHED, Progress
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image
from eyeline.core.threads import core_count, opencv_threads

if TYPE_CHECKING:
    from scipy.cluster.hierarchy import DisjointSet

Vectors = NDArray[Any]  # of float32
Indices = NDArray[np.intp]
Proposal = tuple[int, int, int]  # a picture, another, and the view of the first that is like the second
T = TypeVar("T")
R = TypeVar("R")

_SIDE = 48
_READ_SIDE = 4 * _SIDE
_BATCH = 256
_LEAST_CONTRAST = 2.0  # grey levels. A flatter picture is a copy only of the very same pixels
_FREQUENCIES = 7
_VIEWS = 8  # four turns, each also mirrored
_ROUNDS = 8
_LEAF = 512
_LEAST_LIKENESS = 0.7  # of the low frequencies, for a pair to be aligned
_LEAST_CORRELATION = 0.9  # once aligned
_MOST_SHIFT = 0.2  # of the side, at any corner
_MOST_DIFFERENCE = 0.12  # in any patch, as a share of the contrast
_PATCH = 5
_MOST_GAIN, _DARK = 0.25, 64
_EDGE = 2  # pixels that smoothing has mixed with what lies outside
_INNER = np.pad(np.ones((_SIDE - 2 * _EDGE,) * 2, np.uint8), _EDGE)
_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)


class Duplicates(NamedTuple):
    sets: list[list[str]]  # of paths, each with more than one
    unreadable: list[str]  # why each file could not be compared


def find_duplicates(
    project: Project, images: Iterable[Image] | None = None, progress: Progress = UNWATCHED
) -> Duplicates:
    """Among these images, by default all. A video is compared by its middle frame."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to load, and every export imports this module

    everything = project.images(sampled=False)
    wanted = {image.path for image in (everything if images is None else images)}
    frames = defaultdict(list)
    for image in everything:
        if image.path in wanted and not image.missing:
            frames[image.path].append(image)
    files = [each[len(each) // 2] for each in frames.values()]
    squares = np.zeros((len(files), _SIDE, _SIDE), np.uint8)
    joined: DisjointSet[int] = DisjointSet()
    for number in range(len(files)):
        joined.add(number)
    unreadable = []
    first_with: dict[bytes, int] = {}

    def read(number: int) -> bytes | ImageError:
        try:
            pixels = project.pixels(files[number], _READ_SIDE)
        except ImageError as error:
            return error
        squares[number] = _square(pixels)
        return hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).digest()

    with opencv_threads(1), ThreadPoolExecutor(core_count()) as pool:
        for number, digest in enumerate(_mapped(pool, read, range(len(files)), progress.part(0, 0.5))):
            if isinstance(digest, ImageError):
                unreadable.append(str(digest))
            else:
                joined.merge(first_with.setdefault(digest, number), number)
        distinct = [number for number in first_with.values() if squares[number].std() >= _LEAST_CONTRAST]
        _join_alike(squares, np.array(distinct, np.intp), joined, pool, progress.part(0.5, 1))
    sets = sorted(sorted(numbers) for numbers in joined.subsets() if len(numbers) > 1)
    return Duplicates([[files[number].path for number in numbers] for numbers in sets], unreadable)


def _square(pixels: Pixels) -> NDArray[Any]:
    """Smoothed before it is sampled, so that a shift by part of a pixel changes little."""
    large = cv2.resize(to_grey(pixels), (3 * _SIDE, 3 * _SIDE), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(large, (0, 0), 2.4)[1::3, 1::3]


def _join_alike(
    squares: Pixels, numbers: Indices, joined: "DisjointSet[int]", pool: Executor, progress: Progress
) -> None:
    """In each round, a picture is compared with the most alike that it is not yet joined to or told from."""
    if len(numbers) < 2:
        return
    vectors = _vectors(squares, numbers)
    told_apart: set[tuple[int, int]] = set()

    def is_copy(proposal: Proposal) -> bool:
        one, other, view = proposal
        return _difference(_view(squares[numbers[one]], view), squares[numbers[other]]) <= _MOST_DIFFERENCE

    for round_ in range(_ROUNDS):
        sets = np.array([joined[number] for number in numbers.tolist()])
        proposals = _proposals(vectors, sets, told_apart, np.random.RandomState(round_))
        proposals = list({frozenset(proposal[:2]): proposal for proposal in proposals}.values())
        answers = _mapped(pool, is_copy, proposals, progress.part(round_ / _ROUNDS, (round_ + 1) / _ROUNDS))
        for (one, other, _), is_one in zip(proposals, answers, strict=True):
            if is_one:
                joined.merge(int(numbers[one]), int(numbers[other]))
            else:
                told_apart |= {(one, other), (other, one)}


def _mapped(pool: Executor, work: Callable[[T], R], items: Sequence[T], progress: Progress) -> Iterator[R]:
    """In batches, so that cancelling does not wait for the rest."""
    for start in progress.each(range(0, len(items), _BATCH)):
        yield from pool.map(work, items[start : start + _BATCH])


def _view(squares: Pixels, view: int) -> Pixels:
    return np.rot90(squares[..., ::-1] if view >= 4 else squares, view, axes=(-2, -1))


def _vectors(squares: Pixels, numbers: Indices) -> Vectors:
    """By picture and view, of length 1. The edges count least, since a crop changes them most."""
    places, orders = (np.arange(_SIDE) + 0.5) / _SIDE, np.arange(_FREQUENCIES)
    window = np.sin(np.pi * places).astype(np.float32)
    waves = (np.cos(np.pi * np.outer(orders, places)) * window).astype(np.float32)
    weights = np.hypot(*np.meshgrid(orders, orders))  # or the coarsest shading would decide everything
    vectors = np.empty((len(numbers), _VIEWS, _FREQUENCIES**2), np.float32)
    for start in range(0, len(numbers), _BATCH):
        some = squares[numbers[start : start + _BATCH]]
        means = (some @ window @ window / window.sum() ** 2)[:, None, None]
        for view in range(_VIEWS):
            spectra = waves @ (_view(some, view) - means) @ waves.T * weights
            vectors[start : start + _BATCH, view] = spectra.reshape(len(some), -1)
    vectors /= np.linalg.norm(vectors[:, :1], axis=2, keepdims=True) + 1e-6
    return vectors


def _proposals(
    vectors: Vectors, sets: Indices, told_apart: set[tuple[int, int]], random: "np.random.RandomState"
) -> list[Proposal]:
    """At most one for each picture."""
    queries, upright = vectors.reshape(-1, vectors.shape[2]), vectors[:, 0]
    likeness, nearest = np.zeros(len(queries), np.float32), np.zeros(len(queries), np.intp)
    known = np.array(sorted(told_apart), np.intp).reshape(-1, 2)
    for stored, asked in _leaves(upright, queries, np.arange(len(upright)), np.arange(len(queries)), random):
        alike = queries[asked] @ upright[stored].T
        owners = asked // _VIEWS
        alike[sets[owners, None] == sets[stored]] = 0
        for one, other in known[np.isin(known[:, 1], stored, kind="table")].tolist():
            alike[
                owners.searchsorted(one) : owners.searchsorted(one, "right"), stored.searchsorted(other)
            ] = 0
        best = alike.argmax(axis=1)
        likeness[asked], nearest[asked] = alike[np.arange(len(asked)), best], stored[best]
    chosen = likeness.reshape(-1, _VIEWS).argmax(axis=1) + _VIEWS * np.arange(len(upright))
    chosen = chosen[likeness[chosen] >= _LEAST_LIKENESS]
    return [(query // _VIEWS, int(nearest[query]), query % _VIEWS) for query in chosen.tolist()]


def _leaves(
    upright: Vectors, queries: Vectors, stored: Indices, asked: Indices, random: "np.random.RandomState"
) -> Iterator[tuple[Indices, Indices]]:
    """Halve the pictures along random directions, so that each query meets only the few that lie near it."""
    if len(stored) <= _LEAF:
        yield stored, asked
        return
    one, other = upright[random.choice(stored, 2, replace=False)]
    along = upright[stored] @ (one - other)
    order, half = np.argsort(along, kind="stable"), len(stored) // 2
    is_low = queries[asked] @ (one - other) < along[order[half - 1 : half + 1]].mean()
    yield from _leaves(upright, queries, np.sort(stored[order[:half]]), asked[is_low], random)
    yield from _leaves(upright, queries, np.sort(stored[order[half:]]), asked[~is_low], random)


def _difference(first: Pixels, second: Pixels) -> float:
    """In the patch where it is largest, once the two agree in place and tone."""
    try:
        aligned = _aligned(first.astype(np.float32), second.astype(np.float32))
    except cv2.error:  # the alignment does not converge
        return np.inf
    if not aligned:
        return np.inf
    *pair, shared = aligned
    dark, bright = sorted(pair, key=lambda square: float(square[shared].mean()))
    return _worst_patch(dark, bright, shared)


def _aligned(one: Vectors, other: Vectors) -> tuple[Vectors, Vectors, Vectors] | None:
    """Both over the same ground, and where both have pixels. A first pass at half size rejects most pairs."""
    warp: Vectors = np.array([[1, 0, _EDGE / 2], [0, 1, _EDGE / 2]], np.float32)
    halves = cv2.pyrDown(one[_EDGE:-_EDGE, _EDGE:-_EDGE]), cv2.pyrDown(other)
    whole = np.ones(halves[1].shape, np.uint8)
    if cv2.findTransformECC(*halves, warp, cv2.MOTION_AFFINE, _ALIGNING, whole, 1)[0] < _LEAST_CORRELATION:
        return None
    warp[:, 2] *= 2
    if np.linalg.det(warp[:, :2]) > 1:  # a crop aligns well within the whole picture, but not the reverse
        one, other, warp = other, one, cv2.invertAffineTransform(warp)
        warp[:, 2] += warp[:, :2].sum(axis=1) * _EDGE + _EDGE
    one = one[_EDGE:-_EDGE, _EDGE:-_EDGE].copy()
    cv2.findTransformECC(one, other, warp, cv2.MOTION_AFFINE, _ALIGNING, _INNER, 1)
    corners = len(one) * np.array([[0, 1, 0, 1], [0, 0, 1, 1]])
    if np.abs(warp[:, :2] @ corners + warp[:, 2:] - corners - _EDGE).max() > _MOST_SHIFT * _SIDE:
        return None
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LANCZOS4
    other = cv2.warpAffine(other, warp, one.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return one, other, cv2.warpAffine(_INNER, warp, one.shape, flags=cv2.WARP_INVERSE_MAP) > 0


def _worst_patch(dark: Vectors, bright: Vectors, shared: NDArray[np.bool_]) -> float:
    """What is left of the brighter picture after a change of the other's tones and sharpness."""
    tones, wanted = dark[shared], bright[shared]
    knees = np.linspace(tones.min() - 1, tones.max(), 6, endpoint=False)
    bends = [cv2.Sobel(dark, -1, *orders, ksize=1)[shared] for orders in ((2, 0), (0, 2))]
    terms = np.column_stack([np.ones_like(tones), np.maximum(tones[:, None] - knees, 0), *bends])
    left = np.zeros(dark.shape, np.float32)
    left[shared] = np.abs(wanted - terms @ np.linalg.lstsq(terms, wanted)[0])
    # Brightening cuts off highlights that are too small to see here, so light parts are allowed more.
    gain = np.clip(wanted.mean() / (tones.mean() + 1) - 1, 0, _MOST_GAIN)
    lightness = np.maximum(cv2.dilate(bright, np.ones((3, 3))) - _DARK, 0)
    left = np.maximum(left - gain * lightness, 0)
    return float(np.sqrt(cv2.blur(left * left, (_PATCH, _PATCH)).max()) / (wanted.std() + 1e-6))
