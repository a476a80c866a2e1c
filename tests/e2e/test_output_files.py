"""What every command that saves a file promises about the file's earlier content."""

import json
import os
import resource
import shutil
from pathlib import Path

import pytest

REPORT = Path(__file__).parents[1] / "reports/version-1.json"
OLD = "an earlier result"

WRITERS = {
    "report": lambda file: ["report", f"--output={file}", REPORT],
    "diff": lambda file: ["diff", f"--output={file}", REPORT, REPORT],
    "run": lambda file: ["run", "--baseline=0", f"--output={file}", "true"],
    "record": lambda file: ["record", "--count=1", "--interval=100ms", file],
    "doctor": lambda file: ["doctor", f"--capture={file}"],
}


def fill_disk():
    """To a writer, a limit on the size of its files is a full disk."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_keeps_the_old_file(accelstat, tmp_path, command):
    file = tmp_path / "saved.json"
    file.write_text(OLD)
    name, *arguments = WRITERS[command](file)
    result = accelstat.run(name, "--overwrite", *arguments, preexec_fn=fill_disk)
    assert (result.returncode, f"cannot write {file}" in result.stderr) == (1, True)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], OLD)


def test_a_full_disk_leaves_no_empty_file(accelstat, tmp_path):
    assert accelstat.run(*WRITERS["report"](tmp_path / "a.json"), preexec_fn=fill_disk).returncode
    assert list(tmp_path.iterdir()) == []


def test_overwriting_keeps_a_link_and_the_mode(accelstat, tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_text(OLD * 10_000)
    file.chmod(0o640)
    link.symlink_to("file")
    accelstat.output("record", "--overwrite", "--count=2", "--interval=100ms", link)
    assert (link.is_symlink(), file.stat().st_mode & 0o777) == (True, 0o640)
    assert [json.loads(line)["version"] for line in file.read_text().splitlines()] == [1, 1]


@pytest.mark.parametrize("repeats", [1, 10_000])
def test_overwriting_in_a_folder_that_takes_no_new_file(accelstat, root, cleanup, repeats):
    accelstat.binary = shutil.copy(accelstat.binary, root)
    source, file = shutil.copy(REPORT, root), root / "saved.json"
    file.write_text(OLD * repeats)
    file.chmod(0o666)
    root.chmod(0o555)
    cleanup.callback(root.chmod, 0o755)
    user = {"user": 65534} if os.geteuid() == 0 else {}  # Root may write anywhere.
    command = ["report", "--overwrite", f"--output={file}", source]
    if repeats == 1:
        assert accelstat.run(*command, preexec_fn=fill_disk, **user).returncode == 1
        assert file.read_text() == OLD
    accelstat.output(*command, **user)
    assert json.loads(file.read_text()) == json.loads(REPORT.read_text())
