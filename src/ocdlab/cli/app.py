"""The `ocdlab` command. Subcommands are imported only when run, which keeps --help quick."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from ocdlab import __version__
from ocdlab.core.errors import InputError

_COMMANDS = {
    "demo": "Simulate a cohort, fit it and write a report.",
    "fit": "Fit models to participants' trials.",
    "simulate": "Simulate a task: delayed-feedback, obsession, handwashing or a scenario.",
    "recover": "Check that parameters and models can be recovered.",
    "power": "Estimate a planned study's power.",
    "design": "Search for a task that measures a quantity well.",
    "study": "Run the belief model's population study.",
    "replicate": "Redo a paper's figures, tables and claims.",
    "solve": "Solve a .POMDP file.",
    "collect": "Run the tasks in a browser and export their data.",
}

app = App(
    name="ocdlab",
    help="Computational models of obsessive-compulsive behaviour. A research tool: it diagnoses "
    "no one.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)
for _order, (_name, _help) in enumerate(_COMMANDS.items()):
    app.command(f"ocdlab.cli.{_name}:{_name}", name=_name, help=_help, sort_key=_order)


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(100_000)  # importing, compiling and drawing make millions of small objects
    atexit.register(gc.freeze)  # and collecting them on the way out takes half a second
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log's encoding may lack a label's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        _stop(f"error: {error}", 2)
    except OSError as error:
        _stop(f"error: {error}. Once that is mended, run the same command again.", 1)
    except KeyboardInterrupt:
        _stop("stopped. The same command goes on from the blocks that were finished.", 130)


def _stop(message: str, status: int) -> None:
    print(f"ocdlab: {message}", file=sys.stderr)
    sys.exit(status)
