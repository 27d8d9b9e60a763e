"""Square tiles with no face in them: photos, bodies, parts of faces, text and drawn clutter."""

import random
import string
from pathlib import Path

import cv2
import numpy as np

from eyeline.core.estimators.eyenet.patches import cut
from eyeline.core.geometry.frame import Frame
from training.eyenet.store import TILE, Grey

Portrait = tuple[Grey, Frame, str]

STAMPS = "usr/share/tuxpaint/stamps"
STAMP_KINDS = ("animals", "clothes", "food", "hobbies", "household", "plants", "sports", "town", "vehicles")


def random_view(photo: Grey, rng: random.Random, side: int = TILE) -> Grey:
    """A square from anywhere in the photo, at any scale from the whole of it to a little enlarged."""
    height, width = photo.shape
    shortest = min(height, width)
    span = int(shortest * min(1.0, 0.6 * side / shortest) ** rng.random())
    x, y = rng.randint(0, width - span), rng.randint(0, height - span)
    method = cv2.INTER_AREA if span > side else cv2.INTER_CUBIC
    view = cv2.resize(photo[y : y + span, x : x + span], (side, side), interpolation=method)
    return np.asarray(view)


def write_text(tile: Grey, rng: random.Random, lines: int) -> None:
    scale, font, ink = rng.uniform(0.3, 1.6), rng.randrange(8), rng.choice([10, 60, 245])
    x, y = rng.randrange(-40, TILE // 2), rng.randrange(TILE // 2)
    letters = rng.choice([string.ascii_lowercase, string.ascii_uppercase, string.printable[:94]])
    for line in range(lines):
        text = "".join(rng.choices(letters + "    ", k=rng.randint(3, 40)))
        origin = (x, y + int(line * scale * 30))
        cv2.putText(tile, text, origin, font, scale, ink, rng.randint(1, 1 + int(2 * scale)), 16)


def draw_shape(image: Grey, rng: random.Random, ink: int, filled: bool) -> None:
    radius = int(3 * 25 ** rng.random())
    x, y = rng.randrange(TILE), rng.randrange(TILE)
    other = max(1, int(radius * rng.uniform(0.1, 1)))
    thickness = -1 if filled else rng.randint(1, 3)
    kind = rng.randrange(3)
    if kind == 0:
        end = 360 if filled else rng.randint(90, 500)
        cv2.ellipse(image, (x, y), (radius, other), rng.randrange(180), 0, end, ink, thickness, 16)
    elif kind == 1:
        wide, high = rng.sample([radius, other], 2)
        cv2.rectangle(image, (x - wide, y - high), (x + wide, y + high), ink, thickness)
    else:
        corners = [[c + rng.randint(-radius, radius) for c in (x, y)] for _ in range(4)]
        if filled:
            cv2.fillPoly(image, [np.array(corners)], ink, 16)
        else:
            cv2.polylines(image, [np.array(corners)], False, ink, thickness, 16)


def heap(tiles: list[Grey], rng: random.Random) -> Grey:
    """Overlapping shapes of all sizes, flat or cut from photos, like the things in a room."""
    tile = rng.choice(tiles).copy()
    for _ in range(rng.randint(2, 12)):
        mask = np.zeros_like(tile)
        for _ in range(rng.randint(2, 10)):
            draw_shape(mask, rng, 255, filled=True)
        cv2.copyTo(rng.choice(tiles), mask, tile)
        for _ in range(rng.choice([0, 1, 3, 12])):
            draw_shape(tile, rng, rng.randrange(256), filled=rng.random() < 0.8)
    if rng.random() < 0.3:
        write_text(tile, rng, rng.randint(1, 3))
    return np.asarray(cv2.GaussianBlur(tile, (0, 0), rng.uniform(0.4, 1.2)))


def swell(rng: random.Random, knots: int) -> np.ndarray:
    """A smooth random field over a tile, of about unit height."""
    coarse = np.random.default_rng(rng.getrandbits(32)).normal(size=(knots, rng.randint(3, 2 * knots)))
    return cv2.resize(coarse.astype(np.float32), (TILE, TILE), interpolation=cv2.INTER_CUBIC)


def cloth(tiles: list[Grey], rng: random.Random) -> Grey:
    """A picture, or a plain shade, crumpled and lit from one side like clothing."""
    height = sum(abs(swell(rng, knots)) * 8 / knots for knots in rng.sample(range(4, 20), 2))
    y, x = np.mgrid[:TILE, :TILE].astype(np.float32)
    x, y = (along + swell(rng, 8) * rng.uniform(2, 12) for along in (x, y))
    slope = cv2.Sobel(cv2.remap(height, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT), -1, 1, 0)
    pattern = cv2.remap(rng.choice(tiles), x + 5 * height, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    share = rng.choice([0.1, 0.5, 1])
    lit = (pattern * share + 130 * (1 - share)) * (1 + 0.6 * np.tanh(slope * rng.uniform(0.3, 1.5)))
    return np.asarray(lit.clip(0, 255), np.uint8)


def shelf(tiles: list[Grey], things: list[np.ndarray], rng: random.Random) -> Grey:
    """Cut-out objects, rods and cables over another tile."""
    tile = rng.choice(tiles).copy()
    for _ in range(rng.randint(4, 25)):
        thing = rng.choice(things)
        thing = cv2.resize(thing, (rng.randint(20, 130), rng.randint(20, 130)), interpolation=cv2.INTER_AREA)
        x, y = (rng.randint(0, TILE - side) for side in thing.shape[1::-1])
        region, alpha = tile[y : y + thing.shape[0], x : x + thing.shape[1]], thing[..., 3] / 255
        region[:] = thing[..., 1] * alpha + region * (1 - alpha)
    for _ in range(rng.choice([0, 5, 25])):
        path = [[rng.uniform(0, TILE) for _ in "xy"] for _ in range(3)]
        curve = np.polyval(np.polyfit([0, 0.5, 1], path, rng.randint(1, 2)), np.linspace(0, 1, 30)[:, None])
        cv2.polylines(tile, [curve.astype(np.int32)], False, rng.choice([15, 70, 235]), rng.randint(1, 6), 16)
    return np.asarray(cv2.GaussianBlur(tile, (0, 0), rng.uniform(0.3, 0.9)))


def page(rng: random.Random) -> Grey:
    tile = np.full((TILE, TILE), rng.randint(120, 255), np.uint8)
    for _ in range(rng.choice([0, 20, 120])):
        draw_shape(tile, rng, rng.randrange(80), filled=rng.random() < 0.15)
    for _ in range(rng.randint(1, 2)):
        write_text(tile, rng, rng.randint(1, 20))
    return tile


def faceless(portrait: Portrait, photos: list[Grey], rng: random.Random) -> Grey:
    """A portrait's hair, ears, collar and clothes, with the face itself covered."""
    grey, frame, _ = portrait
    mask = np.zeros(grey.shape, np.float32)
    centre = (int(frame.centre.real), int(frame.centre.imag))
    axes = (int(0.45 * frame.size), int(0.52 * frame.size))
    cv2.ellipse(mask, centre, axes, frame.tilt, 0, 360, 1, -1)
    mask = np.asarray(cv2.blur(mask, (11, 11)))
    # Half are covered with hair, to look like the back of a head.
    hair = Frame(frame.to_image(-0.72j), frame.axis * rng.choice([1, 1j, -1]))
    cover = rng.choice(photos) if rng.random() < 0.5 else cut(grey, hair, TILE, 0.7)
    cover = np.asarray(cv2.resize(cover, grey.shape[::-1]))
    return np.asarray(cv2.blendLinear(cover, grey, mask, 1 - mask))


def mosaic(pictures: list[Grey], rng: random.Random) -> Grey:
    across = rng.choice([1, 2, 2, 4])
    views = [random_view(rng.choice(pictures), rng, TILE // across) for _ in range(across**2)]
    return np.block([views[row * across : (row + 1) * across] for row in range(across)])


def make_tiles(data: Path, extra: Path, portraits: list[Portrait], close_ups: Grey) -> Grey:
    rng = random.Random(1)
    paths = sorted(path for name in ("flowers", "trashnet") for path in (data / name).rglob("*.webp"))
    photos = [np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]
    tiles = [random_view(photo, rng) for photo in photos]
    tiles += [mosaic(photos, rng) for _ in range(700)]
    for name in Path(__file__).with_name("backgrounds.txt").read_text().splitlines():
        photo = np.asarray(cv2.imread(str(extra / name), cv2.IMREAD_GRAYSCALE))
        views = [random_view(photo, rng) for _ in range(60 if photo.size > 1e6 else 24)]
        tiles += sorted(views, key=np.std)[len(views) // 3 :]
    kept = [each for each in portraits if each[2] != "pointing" or rng.random() < 0.35]
    bodies = [faceless(portrait, photos, rng) for portrait in kept]
    tiles += [mosaic(bodies, rng) for _ in range(1500)]
    # Half a face or less: an eye, a mouth or an ear must not pass for a whole one.
    halves = [np.s_[:64], np.s_[96:], np.s_[:, :60], np.s_[:, 100:]]
    parts = [close_ups[rng.randrange(len(close_ups))][rng.choice(halves)] for _ in range(4000)]
    tiles += [mosaic(parts, rng) for _ in range(700)]
    tiles += [heap(tiles, rng) for _ in range(2500)]
    tiles += [page(rng) for _ in range(500)]
    tiles += [cloth(tiles, rng) for _ in range(1500)]
    stamps = sorted(path for kind in STAMP_KINDS for path in (extra / STAMPS / kind).rglob("*.png"))
    things = [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in stamps if "cartoon" not in path.parts]
    things = [thing for thing in things if thing.shape[2:] == (4,) and thing.dtype == np.uint8]
    tiles += [shelf(tiles, things, rng) for _ in range(1500)]
    tiles += [255 - tile for tile in rng.sample(tiles, 2500)]
    return np.array(tiles)
