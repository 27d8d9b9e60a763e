"""Builds the environments at the two ends of the range of versions that pyproject.toml allows."""

import shutil
import subprocess
import sys
import tomllib

from environment import ROOT, TOOLS, install_tools

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHONS = {
    "lowest": PROJECT["requires-python"].removeprefix(">="),
    "newest": "3.14",  # ONNX Runtime has no wheels for 3.15
}


def prepare_end(end: str) -> list[str]:
    """Update the "lowest" or "newest" environment, and return the start of a command that runs in it."""
    uv, folder = install_tools(), TOOLS / f"{end}-{PYTHONS[end]}"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        run(uv, "venv", "--quiet", "--clear", "--python", provide_python(PYTHONS[end]), folder)
    # Pins fail on a floor that cannot be installed, where `--resolution lowest-direct` would pass over it.
    pins = floor_pins() if end == "lowest" else []
    # The other development tools stay out, since scipy-stubs would hold NumPy back.
    packages = ["--editable", ".", "--all-extras", "--requirements", "pyproject.toml", "--group", "test"]
    run(uv, "pip", "install", "--quiet", "--python", python, "--upgrade", "--exact", *packages, *pins)
    installed = run(uv, "pip", "freeze", "-q", "--python", python, "--exclude-editable")
    print(run(python, "--version").strip(), *installed.split(), flush=True)
    return [str(python), "-P", "-m"]


def provide_python(version: str) -> str:
    """A Python from conda-forge. Without micromamba, the bare version, which uv finds or downloads."""
    if not shutil.which("micromamba"):
        return version
    folder = TOOLS / f"python-{version}"
    run("micromamba", "create", "--yes", "--prefix", folder, "-c", "conda-forge", f"python={version}")
    return str(folder)


def floor_pins() -> list[str]:
    """`name==floor` for every dependency, optional ones included."""
    pins = []
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in group:
            if ">=" not in requirement:
                sys.exit(f"pyproject.toml gives no lowest version for {requirement}.")
            pins.append(requirement.replace(">=", "==", 1))
    return pins


def run(*command: object) -> str:
    result = subprocess.run([str(part) for part in command], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"{result.stdout}Failed: {' '.join(result.args)}")
    return result.stdout
