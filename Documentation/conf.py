# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings. $LINUX names a kernel's source, which has kernel-doc."""

import os
import sys
from pathlib import Path

linux = Path(os.environ["LINUX"])
sys.path.insert(0, str(linux / "Documentation/sphinx"))

project = "mlx4_rdma"
extensions = ["kerneldoc"]
highlight_language = "none"
primary_domain = "c"
html_show_copyright = False

kerneldoc_bin = str(linux / "scripts/kernel-doc")
kerneldoc_srctree = str(Path(__file__).resolve().parents[1])
# The extension reads this too. And a finding of kernel-doc's must fail the build.
os.environ.update(srctree=kerneldoc_srctree, KDOC_WERROR="1")
