# SPDX-License-Identifier: GPL-2.0
"""Builds the packages and the manual, in a rootfs that the quick tests do not wait for."""

import argparse
import shutil
from pathlib import Path

from . import build, clangd, kernels, rootfs
from .common import BUILD, CONFIG, locked, step

# The oldest Debian that we support: a package built there installs on the later ones too.
SUITE = "bookworm"

# dpkg-buildpackage writes beside the sources, and above them.
PACKAGE = """
mkdir -p /tmp/work/mlx4-rdma
tar -c --exclude=./build --exclude=./.git . | tar -x -C /tmp/work/mlx4-rdma
cd /tmp/work/mlx4-rdma
dpkg-buildpackage --build=binary --no-sign
lintian --allow-root --fail-on error,warning ../*.changes
cp ../mlx4-rdma-dkms_*.deb ../libmlx4-direct0_*.deb ../libmlx4-direct-dev_*.deb "$1"
"""
# Debian's rpm has no database of what is installed.
RPM = """
scripts/build-rpm "$1" --nodeps
rpmlint --strict --config rpm/rpmlint.toml "$1"/*.rpm
"""
MANUAL = """
mandoc -T lint -W warning tools/mlx4-rdma/mlx4-rdma.8 tools/mlx4-direct/man/*
LINUX=/linux sphinx-build -q -W --keep-going -E -d /tmp/doctrees Documentation "$1"
"""


def fill(name: str, what: str, script: str, options: list[str]) -> Path:
    """Make build/NAME afresh, with a script that gets its path."""
    env = rootfs.beside("buildenv", "the rootfs for the package and the manual", SUITE,
                        CONFIG / "buildenv")
    out = BUILD / name
    with locked(out, what):
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        step(f"building {what}", env.command(["sh", "-ec", script, "sh", build.inside(out)],
                                             options), out.with_suffix(".log"))
    return out


def package() -> Path:
    return next(fill("deb", "the package", PACKAGE, []).glob("mlx4-rdma-dkms_*.deb"))


def rpm() -> Path:
    return next(fill("rpm", "the RPM", RPM, []).glob("*.rpm"))


def manual() -> Path:
    linux = ["--ro-bind", str(kernels.source(rootfs.get())), "/linux"]
    return fill("docs", "the manual", MANUAL, linux) / "index.html"


def main() -> int:
    products = {"deb": package, "rpm": rpm, "docs": manual,
                "compile-commands": clangd.database}
    parser = argparse.ArgumentParser(prog="scripts/buildenv")
    parser.add_argument("product", choices=products)
    parser.add_argument("--tap", action="store_true", help="report as a test")
    options = parser.parse_args()
    path = products[options.product]()
    print(f"1..1\nok 1 - {path.name} builds, and its checks pass" if options.tap else path)
    return 0
