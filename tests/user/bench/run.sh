#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# run.sh PART...: in a guest, measure each part under both drivers. scripts/bench calls this.
set -eu -o pipefail
# shellcheck source=scripts/guest/lib.sh
. /src/scripts/guest/lib.sh

TRACING=/sys/kernel/debug/tracing
PORTS=2
COMMAND_MICROSECONDS=200
SOFT_ADDRESS=10.13.0.1
declare -A MODULE=([ours]=mlx4_rdma [intree]=mlx4_ib)

# The subnet manager's commands and instructions would be taken for the driver's.
use() {
	[[ $(driver_module) == "${MODULE[$1]}" ]] || lab-driver "$1"
	lab-sm stop
	echo "# subject	$1"
}

bench() {
	bench-test --long "$DEVICE" "$@"
}

probe() {
	local before

	rmmod "${MODULE[$1]}"
	before=$(cxctl counter command.MAD_IFC)
	modprobe "${MODULE[$1]}"
	echo "# figure	probe, for each port	MAD_IFC	$((($(cxctl counter command.MAD_IFC) - before) / PORTS))"
	lab-driver "$1"
}

# A kprobe on each fence instruction of the module's, which then counts how often that runs.
watch_fences() {
	local text place

	text=$(<"/sys/module/$1/sections/.text")
	objdump -d -j .text --no-show-raw-insn "$(modinfo -n "$1")" |
		sed -nE 's/^ *([0-9a-f]+):\s+([slm]fence|lock addl +.0x0,).*/\1/p' |
		while read -r place; do
			printf 'p:fences/%s_%s %#x\n' "$1" "$place" $((text + 0x$place))
		done >>$TRACING/kprobe_events
}

kernel() {
	modprobe rdma_bench device="$DEVICE"
	bench kernel_
	watch_fences "${MODULE[$1]}"
	watch_fences mlx4_core
	echo 1 >$TRACING/events/fences/enable
	bench fences
	echo 0 >$TRACING/events/fences/enable
	: >$TRACING/kprobe_events
	rmmod rdma_bench
}

# fill small|huge TYPE
fill() {
	[[ $1 == small ]] || echo 512 >/proc/sys/vm/nr_hugepages
	mount -m -t "$2" -o size=1G none "/mnt/$1"
	fallocate -l 1G "/mnt/$1/file"
}

has_soft_gid() {
	SYSFS=/sys/class/infiniband/rxe0 gid_index v2 $SOFT_ADDRESS >/dev/null
}

speed() {
	use ours
	echo "# subject	model"
	bench speed_

	modprobe -a dummy crc32_generic rdma_rxe
	ip link add soft up type dummy
	ip address add $SOFT_ADDRESS/24 dev soft
	rdma link add rxe0 type rxe netdev soft
	wait_until 60 has_soft_gid
	echo "# subject	soft-RoCE"
	bench-test --long --gid-index "$(SYSFS=/sys/class/infiniband/rxe0 gid_index v2 $SOFT_ADDRESS)" \
		rxe0 speed_
}

under_both() {
	local driver order=(ours intree)

	[[ $(driver_module) != mlx4_ib ]] || order=(intree ours)
	for driver in "${order[@]}"; do
		use "$driver"
		case $1 in
		probe | kernel) "$1" "$driver" ;;
		*) bench "$1_" ;;
		esac
	done
}

# A card takes its time, so a caller always sleeps. Left alone, the model sometimes wins the race.
[[ $* == speed ]] || cxctl command delay $COMMAND_MICROSECONDS
for part; do
	case $part in
	speed)
		speed
		continue
		;;
	direct)
		use ours
		bench direct_
		continue
		;;
	huge) fill huge hugetlbfs ;;
	small) fill small tmpfs ;;
	esac
	under_both "$part"
	[[ ! -d /mnt/$part ]] || umount "/mnt/$part"
	echo 0 >/proc/sys/vm/nr_hugepages
done
[[ $* == speed ]] || bench clock_
