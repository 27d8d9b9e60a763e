"""The table of subcommands, and the one place where a failure becomes a line and an exit code."""

import sys
from collections.abc import Callable

import typer

from eyeline.cli import estimate, evaluate, study, train, transfer, window
from eyeline.cli.common import say
from eyeline.core.errors import EyelineError

COMMANDS: dict[str, Callable[..., None]] = {
    "open": window.open_window,
    "demo": window.demo,
    "estimate": estimate.estimate,
    "estimators": estimate.estimators,
    "import": transfer.import_,
    "export": transfer.export,
    "formats": transfer.formats,
    "evaluate": evaluate.evaluate,
    "study": study.study,
    "train": train.train,
    "cross-validate": train.cross_validate,
}

app = typer.Typer(
    help="Mark eye centres, estimate roll and head pose, and study the errors.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _function in COMMANDS.items():
    app.command(_name)(_function)


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code."""
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"eyeline {version('eyeline')}")
        return 0
    if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help"):
        arguments = ["open", *arguments]
    try:
        return int(app(arguments, prog_name="eyeline", standalone_mode=False) or 0)
    except EyelineError as error:
        say(f"eyeline: {error}")
    except OSError as error:
        say(f"eyeline: {error.filename}: {error.strerror}." if error.filename else f"eyeline: {error}")
    except typer.TyperException as error:
        say(f"eyeline: {error.format_message()}")
        return 2
    return 1


def main() -> None:
    sys.exit(run(sys.argv[1:]))
