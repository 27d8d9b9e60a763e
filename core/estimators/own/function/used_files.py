"""The user's own files that a Python file uses, found without running it."""

import ast
import glob
import os
import re
import warnings
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

# Only these count among the files that the source names, since it may name a log that it writes too.
_MODEL_SUFFIXES = (
    *(".onnx", ".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".keras", ".pb", ".tflite", ".task"),
    *(".caffemodel", ".prototxt", ".dat", ".npz", ".npy", ".pkl", ".joblib", ".yaml", ".yml", ".toml"),
)
# Libraries open these outside Python, where `host` cannot see it. So part of a name counts as a pattern.
_NATIVE_SUFFIXES = (".onnx", ".pb", ".tflite", ".task", ".caffemodel", ".prototxt", ".safetensors", ".h5")


def module_of(file: Path) -> tuple[list[Path], str]:
    """The folders that its imports start from, and its name as a module."""
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), file.parents))
    names = [*(folder.name for folder in reversed(packages)), file.stem]
    if not packages or not all(name.isidentifier() for name in names):
        return [file.parent], file.stem.replace(".", "_")
    return [packages[-1].parent, file.parent], ".".join(names)


def used_files(file: Path) -> list[Path]:
    """The modules near it that it imports, those that they import, and the model files that any names."""
    folders, name = module_of(file)
    packages = [folder / "__init__.py" for folder in file.parents[: name.count(".")]]
    found = [file, *packages]
    for source in found:  # which grows
        if source.suffix.lower() == ".py":
            found += [each for each in dict.fromkeys(_named_in(source, folders)) if each not in found]
    return found[1:]


def _named_in(source: Path, folders: list[Path]) -> Iterator[Path]:
    """It adds to `folders` those that the source may put on `sys.path`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text := source.read_bytes())))
    except (OSError, SyntaxError, ValueError):
        # It may be written for a newer Python than this one, so any of its neighbours may be in use.
        yield from sorted(source.parent.glob("*.py"))
        return
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    texts = [each for each in texts if 0 < len(each) < 200 and each.isprintable()]
    near = [source.parent, *filter(_is_folder, (_joined(source.parent, each) for each in texts))]
    if b"sys.path" in text:
        folders += [folder for folder in (*near, *source.parents[1:2]) if folder not in folders]
    for each in texts:
        if each.lower().endswith(_MODEL_SUFFIXES):
            files = [file for folder in near if _is_file(file := _joined(folder, each))]
            if not files and each.lower().endswith(_NATIVE_SUFFIXES):
                ending = glob.escape(re.split(r"[}/\\]|%\w", each)[-1])
                files = sorted(
                    file for folder in near for file in folder.glob(f"*{ending}") if _is_file(file)
                )
            yield from files
    modules = [(folders, each) for each in texts if b"import_module" in text or b"__import__" in text]
    for node in nodes:
        if isinstance(node, ast.Import):
            modules += [(folders, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            starts = list(source.parents[node.level - 1 : node.level]) if node.level else folders
            modules += [(starts, f"{node.module or ''}.{alias.name}") for alias in node.names]
    for starts, module in modules:
        for place in starts:
            for part in filter(str.isidentifier, module.split(".")):
                place = place / part
                yield from filter(_is_file, (place.with_suffix(".py"), place / "__init__.py"))


def _joined(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / os.path.expanduser(name)))  # noqa: PTH111 - Path's raises for ~x


# Unlike Path's methods, these answer False for text that can be no path.
_is_file, _is_folder = os.path.isfile, os.path.isdir
