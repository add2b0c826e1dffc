"""The `sa-hf` command. Subcommands import torch and the like only when they run."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Sequence

from sa_hf import __version__
from sa_hf.cli import distil, embeddings, evaluate, export, push, reproduce, tag, train
from sa_hf.errors import InputError
from sa_hf.output.safety import visible

_EXTRA_OF = dict.fromkeys(("gensim", "matplotlib", "scipy", "sklearn"), "research") | {"onnx": "onnx", "ray": "ray"}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="sa-hf", description="Tag the sentences of threads with their speech acts.")
    parser.add_argument("--version", action="version", version=f"sa-hf {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (tag, train, distil, evaluate, embeddings, reproduce, push, export):
        name = command.__name__.rpartition(".")[2]
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.set_defaults(run=command.run, argv=argv)
        command.add_arguments(subparser)
    arguments = parser.parse_args(argv)
    return run_command(lambda: arguments.run(arguments))


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Clear the line first, in case a progress bar is on it.
        print("\r\x1b[K" * sys.stderr.isatty() + f"sa-hf: {visible(record.getMessage())}", file=sys.stderr)


def run_command(command: Callable[[], int]) -> int:
    """Run with messages on standard error, and no traceback for what the user can put right."""
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")
    logger, handler = logging.getLogger("sa_hf"), _StandardError()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return command()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, FloatingPointError) as error:
        logger.error("error: %s", error)
    except OSError as error:
        logger.error("error: %s", f"{error.filename}: {error.strerror}" if error.filename else error)
    except ModuleNotFoundError as error:
        if not (extra := _EXTRA_OF.get((error.name or "").partition(".")[0])):
            raise
        logger.error('error: this needs %s. In sa_hf\'s folder, run: pip install ".[%s]"', error.name, extra)
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
    return 1
