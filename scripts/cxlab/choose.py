# SPDX-License-Identifier: GPL-2.0
"""Chooses jobs by tier, by name and by shard."""

from collections.abc import Sequence
from dataclasses import replace

from . import plan
from .common import LabError
from .plan import Job


def matches(pattern: str, name: str) -> bool:
    """Whether each part of the pattern is in the name, in order: cx2/verbs, say."""
    parts = iter(name.split("/"))
    return all(part in parts for part in pattern.split("/"))


def named(jobs: Sequence[Job], pattern: str) -> set[str]:
    names = {name for job in jobs for name in job.names()}
    # Or guest/debug/verbs would also choose the scenario of that name in guest/debug/eth.
    if any(job.name == pattern for job in jobs):
        return {name for name in names if f"{name}/".startswith(f"{pattern}/")}
    return {name for name in names if matches(pattern, name)}


def by_name(tiers: Sequence[Sequence[Job]], patterns: Sequence[str]) -> list[Job]:
    """Each pattern is looked up in the first tier that has it. A tier includes those before it."""
    wanted: dict[str, int] = {}
    for pattern in patterns:
        level = next((level for level, jobs in enumerate(tiers) if named(jobs, pattern)), None)
        if level is None:
            raise LabError(f"no test is named {pattern}; see scripts/test --list --full")
        for name in named(tiers[level], pattern):
            wanted[name] = max(level, wanted.get(name, 0))

    chosen = []
    for whole in tiers[-1]:
        if levels := [wanted[name] for name in whole.names() if name in wanted]:
            job = next(job for job in tiers[max(levels)] if job.name == whole.name)
            chosen.append(replace(job, items=tuple(item for item in job.items
                                                   if f"{job.name}/{item}" in wanted)))
    return chosen


def shard(jobs: Sequence[Job], number: int, count: int) -> list[Job]:
    """Jobs are dealt in turn, since neighbours in the plan take about as long."""
    if count > len(jobs):
        raise LabError(f"{len(jobs)} jobs cannot make {count} shards")
    return list(jobs[number - 1::count])


def jobs(tier: str, patterns: Sequence[str]) -> list[Job]:
    if not patterns:
        return plan.jobs(tier)
    return by_name([plan.jobs(name) for name in plan.TIERS[plan.TIERS.index(tier):]], patterns)
