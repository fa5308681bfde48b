# SPDX-License-Identifier: GPL-2.0
"""The parts of mlx4-rdma. They run on servers, so they need only Python 3.9."""
