# SPDX-License-Identifier: GPL-2.0
"""Keeps the results of finished jobs, so that a run that was stopped can go on."""

import hashlib
import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .common import BUILD, CHECKOUT, digest, say
from .plan import Job
from .tap import Result, Verdict

JOURNALS = BUILD / "journal"


def git(*arguments: str) -> bytes:
    return subprocess.run(["git", "-c", f"safe.directory={CHECKOUT}", *arguments], cwd=CHECKOUT,
                          capture_output=True, check=True).stdout


def checkout_state() -> str | None:
    """A digest of the commit and of all changes since, or None without git."""
    try:
        state = hashlib.sha256(git("rev-parse", "HEAD") + git("diff", "--binary", "HEAD"))
        untracked = git("ls-files", "-z", "--others", "--exclude-standard")
    except (OSError, subprocess.CalledProcessError):
        return None
    for name in untracked.split(b"\0"):
        path = CHECKOUT / name.decode(errors="surrogateescape")
        state.update(name + (path.read_bytes() if path.is_file() else b""))
    return state.hexdigest()[:12]


class Journal:
    """The results for one choice of jobs, which its shards share, at one state of the checkout."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.state = checkout_state()
        if not self.state:
            say("this is no git checkout, so a run that is stopped will start again")
        choice = digest([word for job in jobs for word in job.command()])
        self.directory = JOURNALS / f"{self.state}-{choice}"

    def path(self, job: Job) -> Path:
        return self.directory / digest([job.name])

    def load(self, job: Job) -> list[Result] | None:
        try:
            return [Result(name, Verdict(verdict), notes)
                    for name, verdict, notes in json.loads(self.path(job).read_text())]
        except (OSError, ValueError, TypeError):
            return None

    def store(self, job: Job, results: Sequence[Result]) -> None:
        """Failures are kept too: a second run must not turn into a retry."""
        if not self.state or checkout_state() != self.state:
            return
        self.directory.mkdir(parents=True, exist_ok=True)
        self.path(job).write_text(json.dumps([(result.name, result.verdict.value, result.notes)
                                              for result in results]))

    def forget(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self.path(job).unlink(missing_ok=True)
