"""The files in workflows/, each checked by its own linter, and the cluster script by running it."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.ingestion.captures import capture, facts
from tests.support import ROOT

EXAMPLES = ROOT / "workflows"


def complaints(linter, *arguments, **options):
    if not shutil.which(linter):
        pytest.skip(f"needs {linter} on PATH")
    done = subprocess.run([linter, *arguments], capture_output=True, text=True, **options)
    return done.returncode, done.stdout + done.stderr


def test_the_systemd_units(tmp_path):
    (tmp_path / "nightly").mkdir()
    (tmp_path / "nightly" / "venv").symlink_to(sys.prefix)
    units = sorted(EXAMPLES.glob("pipeline-nightly.*"))
    assert [each.suffix for each in units] == [".service", ".timer"]
    home = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(tmp_path))
    assert complaints("systemd-analyze", "--user", "verify", *units, env=home) == (0, "")


def test_the_github_actions_job():
    assert complaints("actionlint", EXAMPLES / "github-actions.yml") == (0, "")


def test_the_cluster_script_is_sound_shell():
    assert complaints("shellcheck", EXAMPLES / "cluster.sbatch") == (0, "")


@pytest.mark.skipif(
    sys.platform != "linux" or not find_spec("distributed"), reason="needs Linux and Dask"
)
def test_the_cluster_script_runs_on_loopback_with_a_stand_in_for_srun(tmp_path):
    (srun := tmp_path / "srun").write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    srun.chmod(0o755)
    (tmp_path / "nightly.toml").write_text('[ingest]\nruns = "captures/*"')
    capture(tmp_path / "captures" / "monday")
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", EXAMPLES / "cluster.sbatch", "nightly.toml"]
    environment = os.environ | {"PATH": path, "INTERFACE": "lo"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=120)
    assert facts(tmp_path / "trace-store", "run") == [("monday",)]
    assert not list(tmp_path.glob(".dask.*"))
