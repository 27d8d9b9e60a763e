"""What the search for near-duplicates finds and wrongly joins in a folder of distinct photos, and its time.

python benchmarks/duplicates.py FOLDER...        each gets altered copies of up to 150 of its photos
python benchmarks/duplicates.py --grow FOLDER N...   N distinct pictures, each a mosaic of four of its photos
"""

import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from eyeline import core
from eyeline.core.files.folder import is_media

DRAWS = random.Random(0)


def resized(picture: Image.Image) -> Image.Image:
    return ImageOps.scale(picture, DRAWS.uniform(0.4, 1.5))


def cropped(picture: Image.Image, most: float = 0.05) -> Image.Image:
    left, top, right, bottom = (round(DRAWS.uniform(0, most) * side) for side in picture.size * 2)
    return picture.crop((left, top, picture.width - right, picture.height - bottom))


def brightened(picture: Image.Image) -> Image.Image:
    return ImageEnhance.Brightness(picture).enhance(DRAWS.choice((0.8, 1.1, 1.2, 1.3)))


CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "JPEG 30": lambda picture: picture,
    "resized": resized,
    "cropped 5%": cropped,
    "cropped 10%": lambda picture: cropped(picture, 0.1),
    "brightened": brightened,
    "turned": lambda picture: picture.transpose(DRAWS.choice(list(Image.Transpose))),
    "all": lambda picture: ImageOps.mirror(brightened(resized(cropped(picture)))),
}


def photos_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if is_media(file.name))


def save_copy(photo: Path, change: str, to: Path) -> None:
    CHANGES[change](Image.open(photo).convert("RGB")).save(to, quality=30 if change == "JPEG 30" else 80)


def search(folder: Path) -> tuple[list[list[str]], float]:
    with core.Project.open(folder) as project:
        start = time.process_time()
        return core.find_duplicates(project).sets, time.process_time() - start


def accuracy(source: Path, folder: Path) -> None:
    """A photo gets one copy, so that no copy is found by way of another."""
    photos = photos_in(source)
    for number, photo in enumerate(photos):
        shutil.copy(photo, folder / f"{number}{photo.suffix}")
    sets, seconds = search(folder)
    print(f"{source.name}: {len(photos)} photos, {1000 * seconds / len(photos):.1f} ms each. Joined:")
    for paths in sets:
        print("   ", *(photos[int(Path(path).stem)].name for path in paths))
    for change in CHANGES:
        chosen = DRAWS.sample(range(len(photos)), min(150, len(photos)))
        for number in chosen:
            save_copy(photos[number], change, folder / f"{number}.copy.jpg")
        sets = search(folder)[0]
        found = sum(
            f"{n}.copy.jpg" in paths and f"{n}{photos[n].suffix}" in paths for paths in sets for n in chosen
        )
        originals = [sorted({photos[int(path.partition(".")[0])].stem for path in paths}) for paths in sets]
        print(f"  {change}: {found} of {len(chosen)}; the most joined:", *max(originals, key=len))
        for file in folder.glob("*.copy.jpg"):
            file.unlink()


def growth(source: Path, sizes: list[int], folder: Path) -> None:
    tiles = [Image.open(photo).convert("L").resize((64, 64)) for photo in photos_in(source)[:3000]]
    for before, size in zip([0, *sizes], sizes, strict=False):
        for number in range(before, size):
            mosaic = Image.new("L", (128, 128))
            for place, tile in enumerate(DRAWS.sample(tiles, 4)):
                mosaic.paste(tile, (place % 2 * 64, place // 2 * 64))
            mosaic.save(folder / f"{number}.jpg")
            if number % 50 == 0:
                save_copy(folder / f"{number}.jpg", "all", folder / f"{number}.copy.jpg")
        sets, seconds = search(folder)
        right = sum(len({path.partition(".")[0] for path in paths}) == 1 for paths in sets)
        print(f"{size}: {seconds:.1f} s of CPU, {right} of {size // 50} found, {len(sets) - right} wrong")


if __name__ == "__main__":
    if sys.argv[1] == "--grow":
        with tempfile.TemporaryDirectory() as scratch:
            growth(Path(sys.argv[2]), [int(size) for size in sys.argv[3:]], Path(scratch))
    else:
        for name in sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                accuracy(Path(name), Path(scratch))
