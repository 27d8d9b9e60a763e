"""The table of subcommands, and the one place where a failure becomes a line and an exit code."""

import pkgutil
import sys
from pathlib import Path

from eyeline.cli.launch import launch
from eyeline.core.errors import EyelineError

COMMANDS = {
    "open": "window:open_window",
    "demo": "window:demo",
    "estimate": "estimate:estimate",
    "estimators": "estimate:estimators",
    "import": "import_:import_",
    "export": "transfer:export",
    "formats": "transfer:formats",
    "confirm": "confirm:confirm",
    "restore": "restore:restore",
    "evaluate": "evaluate:evaluate",
    "study": "study:study",
    "train": "train:train",
    "cross-validate": "train:cross_validate",
}


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code."""
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"eyeline {version('eyeline')}")
        return 0
    try:
        if arguments and arguments[0] in (*COMMANDS, "-h", "--help"):
            return _parse_and_run(arguments)
        if any(argument.startswith("-") for argument in arguments):
            return _parse_and_run(["open", *arguments])
        return launch([Path(argument) for argument in arguments])
    except EyelineError as error:
        return _failure(str(error))
    except OSError as error:
        return _failure(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _parse_and_run(arguments: list[str]) -> int:
    import typer

    app = typer.Typer(
        help="Mark eye centres, estimate roll and head pose, and study the errors.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, function in COMMANDS.items():
        app.command(name)(pkgutil.resolve_name(f"eyeline.cli.{function}"))
    try:
        return int(app(arguments, prog_name="eyeline", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _failure(error.format_message(), code=2)


def _failure(message: str, code: int = 1) -> int:
    print(f"eyeline: {message}", file=sys.stderr)
    return code


def main() -> None:
    sys.exit(run(sys.argv[1:]))
