"""The table of subcommands, and the one place where a failure becomes a line and an exit code."""

import gc
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from eyeline.cli.launch import launch
from eyeline.cli.shared.streams import prepare_streams, silence_streams
from eyeline.core.errors import EyelineError, WouldOverwrite

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, collecting takes a tenth of the start
# Known without loading the commands, since any other first argument is a path for the window.
COMMANDS = (
    *("open", "demo", "estimate", "estimators", "import", "export", "formats", "confirm", "restore"),
    *("split", "evaluate", "study", "explain", "timeline", "tracks", "train", "cross-validate", "fetch"),
    *("deal", "hand-over", "merge"),
)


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
    except WouldOverwrite as error:
        return _failure(f"{error} Choose another name, or add --overwrite.")
    except BrokenPipeError:
        raise
    except EyelineError as error:
        return _failure(str(error))
    except OSError as error:
        return _failure(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _parse_and_run(arguments: list[str]) -> int:
    import typer

    from eyeline.cli import (
        colleagues,
        confirm,
        estimate,
        evaluate,
        explain,
        export,
        import_,
        restore,
        split,
        study,
        timeline,
        tracks,
        train,
        window,
    )
    from eyeline.cli.shared.groups import with_groups

    commands: tuple[Callable[..., None], ...] = (
        *(window.open_window, window.demo, estimate.estimate, estimate.estimators, import_.import_),
        *(export.export, export.formats, confirm.confirm, restore.restore),
        *(split.split, evaluate.evaluate, study.study, explain.explain, timeline.timeline),
        *(tracks.tracks, train.train, train.cross_validate, train.fetch),
        *(colleagues.deal, colleagues.hand_over, colleagues.merge),
    )
    app = typer.Typer(
        help="Mark eye centres, estimate roll and head pose, and study the errors.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in zip(COMMANDS, commands, strict=True):
        app.command(name)(with_groups(command))
    try:
        return int(app(arguments, prog_name="eyeline", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _failure(error.format_message(), code=2)


def _failure(message: str, code: int = 1) -> int:
    print(f"eyeline: {message}", file=sys.stderr)
    return code


def _stop_like_ctrl_c() -> list[int]:
    """Let a request to end unwind the command, so that it cleans up. The list gains the signal's number."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second would stop the cleaning up
            raise KeyboardInterrupt

    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)
    return received


def main() -> None:
    arguments = sys.argv[1:]
    prepare_streams()
    # The window has nothing to clean up, and Qt's loop would hold back a handler.
    has_window = not arguments or arguments[0] not in set(COMMANDS) - {"open"} or arguments == ["demo"]
    received = [] if has_window else _stop_like_ctrl_c()
    if not has_window:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        code = run(arguments)
        print(end="", flush=True)
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    except BrokenPipeError:
        silence_streams()
        code = 1
    gc.freeze()  # or Python would look through every object on its way out
    sys.exit(128 + received[0] if received else code)
