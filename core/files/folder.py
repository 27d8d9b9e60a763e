"""Finding the media files in a folder."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from eyeline.core.wording import count_of

PROJECT_FILE = "project.eyeline"
EXPORT_MARKER = ".eyeline-export"  # a folder that holds this file is not searched
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".pgm", ".ppm", ".pbm", ".pnm"),
    *(".gif", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif", ".hif", ".avif"),
)
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
MEDIA_SUFFIXES = IMAGE_SUFFIXES + VIDEO_SUFFIXES
_UNREADABLE = re.compile(
    r"[^.].*(\.(3fr|arw|cr[23w]|dng|erf|iiq|kdc|mrw|nef|nrw|orf|pef|raf|raw|rw[2l]|sr[2fw]|x3f"  # camera RAW
    r"|apng|dcm|dib|exr|hdr|j2k|jp[2x]|jx[lr]|pam|pcx|pfm|ps[bd]|qoi|ras|sgi|tga|xcf"
    r"|3g[2p]|asf|dv|flv|h26[45]|hevc|m2ts|mpe?g|mts|mxf|ogv|ts|vob|wmv|y4m))"
)
_DIGITS = re.compile("[0-9]+")


def natural_key(path: str) -> str:
    """Sorts img2 before img10 and keeps a folder together. Plain text keys sort 100,000 names quickly."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), path.casefold()).replace("/", "\0")


@dataclass
class Survey:
    """What a walk learned about the folders, each by its relative path."""

    modified: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason
    projects: list[str] = field(default_factory=list)  # subfolders with a project file of their own
    unreadable: Counter[str] = field(default_factory=Counter)  # images and videos of other types, by suffix

    def warnings(self) -> list[str]:
        lines = [f"Skipped {path} ({reason})." for path, reason in self.skipped.items()]
        if self.unreadable:
            kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in sorted(self.unreadable.items()))
            files = count_of(self.unreadable.total(), "file")
            lines.append(f"Skipped {files} of a type that Eyeline cannot read ({kinds}).")
        return lines


def is_media(name: str) -> bool:
    # Names with a leading dot include the "._" companions that macOS leaves on other file systems.
    return name.lower().endswith(MEDIA_SUFFIXES) and not name.startswith(".")


def is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def walk(root: Path, survey: Survey | None = None) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Each folder's relative path (empty, or ending in a slash) with its media files.

    Linked folders come last and no folder comes twice, so a loop of links ends.
    """
    survey = survey or Survey()
    seen: set[Path] = set()
    folders = [""]
    links: list[str] = []
    while folders or links:
        prefix = (folders or links).pop()
        try:
            real = (root / prefix).resolve()
            modified = real.stat().st_mtime_ns
            with os.scandir(root / prefix) as listing:
                entries = list(listing)
        except OSError as error:  # its images count as missing, which keeps their labels
            survey.skipped[prefix] = error.strerror or "it cannot be read"
            continue
        if real in seen:
            survey.skipped[prefix] = "a link to a folder that is listed already"
        if real in seen or (prefix and (real / EXPORT_MARKER).exists()):
            continue
        seen.add(real)
        survey.modified[prefix] = modified
        files = []
        below: list[str] = []
        for entry in entries:
            if _is_folder(entry):
                if not entry.name.startswith(".") and entry.name != "__MACOSX":
                    (links if entry.is_symlink() else below).append(f"{prefix}{entry.name}/")
            elif is_media(entry.name):
                if _is_special(entry):
                    survey.skipped[prefix + entry.name] = "not a regular file"
                else:
                    files.append(entry)
            elif unreadable := _UNREADABLE.fullmatch(entry.name.lower()):
                survey.unreadable[unreadable[1]] += 1
            elif prefix and entry.name == PROJECT_FILE:
                survey.projects.append(prefix)
        folders += sorted(below, key=natural_key, reverse=True)
        yield prefix, files


def first_media(root: Path) -> Path | None:
    """A file to show while the rest is listed."""
    for prefix, files in walk(root):
        if files:
            return root / prefix / min((file.name for file in files), key=natural_key)
    return None


def storable(path: str) -> str | bytes:
    """A name that is not valid Unicode goes into SQLite as its bytes; `os.fsdecode` restores either."""
    try:
        path.encode()
    except UnicodeEncodeError:
        return os.fsencode(path)
    return path


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _is_special(entry: os.DirEntry[str]) -> bool:
    """A pipe, a socket or a device. A broken link is none, so that it is listed with its reason."""
    try:
        return not entry.is_file() and Path(entry).exists()
    except OSError:
        return False
