"""Users' files are theirs, a save is all or nothing, and what is saved can be shared."""

import io
import json
import os
import shutil
from datetime import datetime
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest

import ocdlab
from ocdlab.core.errors import InputError
from ocdlab.core.paths import PathShortener
from ocdlab.core.record import Run, read_record
from ocdlab.data.csv_text import to_csv_bytes
from ocdlab.report.output import write_folder

RUN = Run("fit", {})
OLD = {"a.csv": b"old a", "b.csv": b"old b", "figures/c.svg": b"old c"}
NEW = {"a.csv": b"new a", "b.csv": b"new b", "d.csv": b"new d"}


def content(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}


@pytest.fixture
def saved(tmp_path):
    return write_folder(tmp_path / "out", OLD, RUN, force=False)


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(("name", "why"), [("a.csv", "has been changed"), ("d.csv", "not listed")])
def test_a_users_file_is_never_replaced_and_force_is_not_advised(saved, name, why, force):
    (saved / name).write_text("the lab's")
    before = content(saved)
    with pytest.raises(InputError, match=f"{name}.* {why}") as refusal:
        write_folder(saved, NEW, RUN, force)
    assert content(saved) == before and "--force" not in str(refusal.value)


@pytest.mark.parametrize("edited", [False, True])
def test_force_removes_outdated_files_unless_they_were_edited(saved, edited):
    kept = {"notes.txt": b"mine"} | ({"figures/c.svg": b"retouched"} if edited else {})
    for name, text in kept.items():
        (saved / name).write_bytes(text)
    with pytest.raises(InputError, match="--force"):
        write_folder(saved, NEW, RUN, force=False)
    write_folder(saved, NEW, RUN, force=True)
    assert content(saved) == NEW | kept | {"run.json": (saved / "run.json").read_bytes()}


@pytest.mark.parametrize("failing", range(8))
def test_a_save_that_fails_at_any_move_leaves_the_earlier_results(saved, monkeypatch, failing):
    before, replace, calls = content(saved), Path.replace, iter(range(100))

    def held_by_excel(source, target):
        if next(calls) == failing:
            raise PermissionError(13, "Permission denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held_by_excel)
    with pytest.raises(PermissionError, match=r"Cannot write \S+out.(run|[abd]|figures).*open in"):
        write_folder(saved, NEW, RUN, force=True)
    assert content(saved) == before


@pytest.mark.parametrize("text", ["", "{", "[1]", '{"command": 3}', '{"files": "a.csv"}', "\xff"])
def test_a_malformed_record_is_named(saved, text):
    (saved / "run.json").write_text(text, "latin-1")
    with pytest.raises(InputError, match=r"run\.json is damaged"):
        write_folder(saved, NEW, RUN, force=True)


def test_a_record_cannot_have_a_file_outside_its_folder_removed(saved):
    record = json.loads((saved / "run.json").read_text())
    shutil.copy(saved / "a.csv", saved.parent)
    record["files"].append("../a.csv")
    record["file_hashes"]["../a.csv"] = record["file_hashes"]["a.csv"]
    (saved / "run.json").write_text(json.dumps(record))
    write_folder(saved, NEW, RUN, force=True)
    assert (saved.parent / "a.csv").exists()


def test_the_first_releases_folder_opens_and_is_replaced_if_untouched(shared, tmp_path):
    folder = shutil.copytree(shared / "released/0.1.0/fit", tmp_path / "fit")
    record = read_record(folder)
    assert (record.run.command, record.run.settings["method"]) == ("fit", "posterior")
    written = datetime.fromisoformat("2027-01-02T12:12:40+00:00").timestamp()
    for file in folder.iterdir():
        os.utime(file, (written, written + (3600 if file.name == "flags.csv" else 1)))
    with pytest.raises(InputError, match=r"flags\.csv has been changed"):
        write_folder(folder, {"flags.csv": b""}, RUN, force=True)
    write_folder(folder, {"estimates.csv": b""}, RUN, force=True)
    assert set(content(folder)) == {"estimates.csv", "flags.csv", "run.json"}


def test_no_absolute_path_or_prolific_id_is_saved(tmp_path):
    data, prolific = tmp_path / "Kim O'Hara" / "data", "5f3a9c000000000000000001"
    trials = ocdlab.simulate("bandit", 2, settings={"trials": 40}).trials
    for site, (_, own) in zip("AB", trials.groupby("participant"), strict=True):
        (data / site).mkdir(parents=True)
        own.to_csv(data / site / f"{prolific}.csv", index=False)
    (data / "README.txt").write_text("Our data, from 2024.")
    ocdlab.fit(data, "traces", "map", workers=1).save(tmp_path / "out")
    for name, text in content(tmp_path / "out").items():
        assert not any(part.encode() in text for part in (str(tmp_path), "Hara", prolific)), name
    assert [Path(name).parent.name for name in read_record(tmp_path / "out").run.inputs][:2] == [
        *"AB"
    ]


def test_folders_are_cut_from_paths_and_from_nothing_else():
    shorten = PathShortener([Path("/lab/kim/a.csv").absolute(), PureWindowsPath(r"C:\Kim\b.csv")])
    assert shorten(r"Read C:\Kim\b.csv, C:\Kim\c.txt and C:\Kim.") == "Read b.csv, c.txt and Kim."
    assert shorten("left/lab/kim and /label") == "left/lab/kim and /label"


def test_truth_values_are_written_as_r_writes_them():
    table = pd.DataFrame(
        {
            "plain": [True, False],
            "gaps": pd.array([False, None]),
            "mixed": [1, True],
            "text": "True",
        }
    )
    written = to_csv_bytes(table)
    assert written.split()[1:] == [b"TRUE,FALSE,1,True", b"FALSE,,TRUE,True"]
    assert pd.read_csv(io.BytesIO(written))["plain"].tolist() == [True, False]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    write_folder("~/out", OLD, RUN, force=False)
    ocdlab.simulate_obsession(n=2, steps=10, checkpoint="~/blocks")
    assert read_record("~/out").is_unchanged("a.csv") and any(Path("home/blocks").iterdir())
    assert not Path("~").exists()


def test_plain_values_are_written_as_pandas_writes_them():
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-01-01", None, "2020-01-01"]),
            "count": pd.array([1, None, 10**17]),
            "number": [1e-5, float("nan"), 0.1 + 0.2],
            "large": [float("inf"), 1e16, -2.0],
            "label": pd.Categorical(["a,b", None, 'say "x"']),
            "mixed": [1, "two\nlines", None],
        }
    )
    assert to_csv_bytes(table).decode() == table.to_csv(index=False, lineterminator="\n")
