#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# MRs on a dma-buf, through mlx4-direct and through "mlx4-rdma run". No GPU takes part.
# shellcheck source=tests/scenarios/lib/direct.sh
. /src/tests/scenarios/lib/direct.sh

OWN_FILES=/tmp/mlx4-rdma-run

rm -rf $OWN_FILES
cp -r /src/tools/mlx4-rdma $OWN_FILES
cp /build/bin/preload-dmabuf.so $OWN_FILES

preloaded() {
	$OWN_FILES/mlx4-rdma run direct-test "$@"
}

# UCX loads libibverbs only through a plugin, and probes with the descriptor -1.
ucx_finds_the_verb() {
	local query=(env UCX_LOG_LEVEL=debug UCX_MODULES=ib ucx_info -d)

	contains "$("${query[@]}" 2>&1)" "dmabuf is not supported"
	contains "$($OWN_FILES/mlx4-rdma run "${query[@]}" 2>&1)" "dmabuf is supported"
}

if [[ $DRIVER == intree ]]; then
	check "mlx4_ib has no dma-buf" passes preloaded intree_has_no_dmabuf_and_the_library_says_so
	finish
	exit
fi

check "a probe finds the verb" passes preloaded preloaded_probe_gets_ebadf
! full_suite || check "so does UCX" ucx_finds_the_verb
if [[ $(uname -r) == 6.1.* ]]; then
	skip "a dma-buf is registered" "Debian's Linux 6.1 has neither udmabuf nor DMA heaps"
else
	check "the library registers a dma-buf" all_pass dmabuf_
	check "so does an unchanged program" passes preloaded preloaded_shim_gives_libibverbs_the_verb
fi
finish
