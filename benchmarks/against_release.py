"""Whole commands, beside an earlier release: python against_release.py ITS_SRC_FOLDER [ROW ...]

Each command first runs on five people or with --quick, so that compilation is left out. Release
0.1.0 needs arviz-stats and netCDF4 installed.
"""

import os
import sys
import tempfile
from pathlib import Path

from harness import run_python, verdict

import ocdlab
from ocdlab.data.packing import to_table
from ocdlab.papers.sakai2022.cohort import paper_cohort
from ocdlab.registry import find_model
from ocdlab.workflows.simulate.cohort import simulate_cohort

SCENARIO = f"{Path(__file__).parents[1] / 'examples/contamination.py'}:scenario"
PAPER = "--model traces --model single-trace --model split-rates"
# Name -> the command, the row whose earlier time it is set against, and the speed-up aimed at.
ROWS = {
    "posterior": (f"fit trials.csv {PAPER}", "posterior", 2),
    "default": ("fit trials.csv", "posterior", 1 / 2),
    "groups": ("fit trials.csv --participants people.csv", "posterior", 1 / 5),
    "map": ("fit trials.csv --model traces --method map", "map", 1),
    "hierarchy": ("fit trials.csv --model traces --method hierarchical", "hierarchy", 3),
    "scenario": (f"study --scenario {SCENARIO}", "scenario", 5),
    "beliefs": ("replicate beliefs", "beliefs", 1.5),
}


def timed(command, source, folder):
    os.environ["PYTHONPATH"] = str(source)
    small = command.replace("trials.csv", "few.csv") + " --quick" * ("fit" not in command)
    for each in (small, command):
        arguments = ["-m", "ocdlab", *each.split(), "--out", tempfile.mkdtemp(dir=folder)]
        usage = run_python(arguments, folder=folder)
    return usage


def main():
    earlier, ours, before = Path(sys.argv[1]).resolve(), Path(ocdlab.__file__).parents[1], {}
    truth = paper_cohort(0)
    people = simulate_cohort(find_model("traces"), ocdlab.DelayedFeedback(), truth, 0)
    with tempfile.TemporaryDirectory() as folder:
        to_table(people).to_csv(f"{folder}/trials.csv", index=False)
        to_table(people[::39]).to_csv(f"{folder}/few.csv", index=False)
        truth[["participant", "group"]].to_csv(f"{folder}/people.csv", index=False)
        for name in sys.argv[2:] or ROWS:
            command, against, goal = ROWS[name]
            if against not in before:
                before[against] = timed(ROWS[against][0], earlier, folder)
            old, new = before[against], timed(command, ours, folder)
            print(
                f"{name}: {old.wall:.1f} s ({old.cpu:.1f} CPU) -> {new.wall:.1f} s ({new.cpu:.1f}",
                f"CPU), {new.megabytes:.0f} MB: {old.wall / new.wall:.2f}x,",
                f"{old.cpu / new.cpu:.2f}x in CPU time {verdict(old.wall / new.wall >= goal)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
