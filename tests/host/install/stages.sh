#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stages.sh STAGE: what an owner does with the package, a boot at a time. The server has
# no checkout, so scripts/cxlab/install_guest.py puts the libraries' text in place of this line:
# shellcheck source=tests/scenarios/lib/common.sh
. /src/tests/scenarios/lib/common.sh

TIMEOUT=600
PINGPONG_PORT=18515
PACKAGE=mlx4-rdma-dkms
INITRAMFS=/boot/initrd.img-$(uname -r)
HOSTNAME=127.0.0.1

await() {
	wait_until $TIMEOUT "$@" || die "waited $TIMEOUT s for: $*"
}

# expect STATUS EXTENDED-REGEX COMMAND...
expect() {
	local text status=0

	text=$("${@:3}" 2>&1) || status=$?
	echo "$text"
	contains "$text" "$2"
	equal $status "$1"
}

settled() {
	local jobs

	udevadm settle --timeout $TIMEOUT || return
	jobs=$(systemctl list-jobs --no-legend) || return
	[[ -z $jobs && -e /dev/infiniband/umad0 ]] || return 1
	SYSFS=$(echo /sys/class/infiniband/*)
}

card_is_on() {
	await settled
	equal "$(driver_module)" "$1"
}

start_manager() {
	await settled
	# An emulated guest may take longer to answer than the default 200 ms.
	systemd-run --quiet --collect --unit manager --property KillSignal=SIGKILL \
		opensm --timeout 2000
	await port_is ACTIVE
}

stop_manager() {
	! systemctl --quiet is-active manager || systemctl stop manager
}

works_on() {
	card_is_on "$1"
	stop_manager
	start_manager
	client_server $PINGPONG_PORT ibv_rc_pingpong -n 50
}

# undisturbed COMMAND...: a program that has a QP before it can still use that QP afterwards.
undisturbed() {
	ibv_rc_pingpong -n 50 &
	server=$!
	trap 'kill $server 2>/dev/null || :' EXIT
	await listening $PINGPONG_PORT
	"$@"
	timeout $TIMEOUT ibv_rc_pingpong -n 50 "$HOSTNAME"
	wait $server
}

# As at a boot, without the cost of one.
udev_loads_afresh() {
	local card module

	card=$(realpath /sys/class/infiniband/*/device)
	stop_manager
	for module in mlx4_rdma mlx4_ib mlx4_en mlx4_core; do
		[[ ! -d /sys/module/$module ]] || rmmod $module
	done
	udevadm trigger --action add "$card"
}

# DKMS keeps its two directories, even when they are empty.
files() {
	find /etc /usr -path '/usr/src/linux-*' -prune -o -name __pycache__ -prune -o \
		! -path '*/updates' ! -path '*/updates/dkms' -print | sort
	cat /lib/modules/*/modules.{dep,alias,softdep}
	lsinitramfs "$INITRAMFS" | sort
}

cannot_see_the_checkout() {
	[[ ! -e /src && ! -e /build ]]
	finds_nothing -E ' (virtiofs|9p|nfs4?) ' /proc/mounts
}

install_package() {
	files >/root/before
	dpkg --install /usr/local/package.deb
	contains "$(dkms status -k "$(uname -r)")" "^mlx4-rdma/.*: installed"
	card_is_on mlx4_ib
}

initramfs_has_both() {
	local names

	names=$(lsinitramfs "$INITRAMFS")
	contains "$names" /mlx4_ib.ko
	contains "$names" /mlx4_rdma.ko
	contains "$names" /mlx4_rdma.conf
}

stage_install() {
	check "the server cannot see the checkout" cannot_see_the_checkout
	check "mlx4_ib works before the package is there" works_on mlx4_ib
	check "DKMS builds the module, and a program keeps the card" undisturbed install_package
	check "the initramfs gains the module" initramfs_has_both
	check "status says how to switch" \
		expect 0 "driver +mlx4_ib.*mlx4-rdma use ours" mlx4-rdma status
}

# came_up before|after: when our module was loaded, beside the mounting of the root
came_up() {
	local pattern="mounted filesystem.*mlx4_rdma: loading"

	card_is_on mlx4_rdma
	[[ -d /sys/module/mlx4_ib ]]
	[[ $1 == after ]] || pattern="mlx4_rdma: loading.*mounted filesystem"
	contains "$(dmesg)" "$pattern"
}

status_describes_the_card() {
	await settled
	[[ ${SYSFS##*/} != mlx4_0 ]] || die "udev has not renamed the device"
	await port_is INIT
	expect 0 "driver +mlx4_rdma.*device +${SYSFS##*/}.*firmware +$(<"$SYSFS/fw_ver")" \
		mlx4-rdma status
	expect 0 "user ABI +4.*InfiniBand, INIT.*no subnet manager.*opensm" mlx4-rdma status
}

selftest_passes() {
	local before

	before=$(dmesg)
	expect 0 " [0-9]{3} passed, 0 failed.*The selftest passed" \
		mlx4-rdma selftest --report /root/report
	contains "$(</root/report)" "firmware.*ok [0-9]+ - rdma_write_delivers.*The selftest passed"
	diff <(grep -E 'mlx4|infiniband' <<<"$before") <(dmesg | grep -E 'mlx4|infiniband')
}

refused_for() {
	expect 1 "in use.*$1" mlx4-rdma use intree
	card_is_on mlx4_rdma
}

refused_for_ipoib() {
	local interfaces=(/sys/class/infiniband/*/device/net/*)
	local name=${interfaces[0]##*/}

	stop_manager
	ip link set "$name" up
	refused_for "interface $name"
	ip link set "$name" down
}

switch_to() {
	expect 0 "$1 now has the card" mlx4-rdma use "${@:2}"
	works_on "$1"
}

force_back() {
	expect 1 "in use.*opensm" mlx4-rdma use ours
	switch_to mlx4_rdma ours --force
}

blacklist_keeps_mlx4_ib() {
	trap 'rm /etc/modprobe.d/mlx4_rdma.conf' EXIT
	echo "blacklist mlx4_rdma" >/etc/modprobe.d/mlx4_rdma.conf
	udevadm control --reload
	udev_loads_afresh
	card_is_on mlx4_ib
}

without_the_module() {
	home=$(modinfo -n mlx4_rdma)
	trap 'mv /root/module "$home"' EXIT
	mv "$home" /root/module
	udevadm control --reload
	udev_loads_afresh
	works_on mlx4_ib
	expect 0 "mlx4_rdma is not installed for kernel" mlx4-rdma status
}

# The server has no openssl, so DKMS could not sign. The rule holds until the next boot.
without_a_signature() {
	echo 1 >/sys/module/module/parameters/sig_enforce
	udev_loads_afresh
	works_on mlx4_ib
	expect 0 "known.*signature.*mokutil" mlx4-rdma status
	undisturbed expect 1 "cannot load mlx4_rdma.*mokutil" mlx4-rdma use ours --force
}

stage_own() {
	check "udev alone brings the card up on mlx4_rdma" came_up after
	check "status finds the renamed device, and misses a manager" status_describes_the_card
	check "selftest says that it needs one" expect 3 "no subnet manager" mlx4-rdma selftest
	check "ibv_rc_pingpong runs on mlx4_rdma" works_on mlx4_rdma
	check "selftest passes, and disturbs no other program" undisturbed selftest_passes
	check "no switch under a program" undisturbed refused_for "ibv_rc_pingpong"
	check "no switch under an IPoIB interface that is up" refused_for_ipoib
	check "an idle card switches to mlx4_ib" switch_to mlx4_ib intree
	check "a busy card switches back, but only by force" force_back
	check "a blacklist line keeps mlx4_ib" blacklist_keeps_mlx4_ib
	check "mlx4_ib takes the card if our module is missing" without_the_module
	check "mlx4_ib takes the card if our module is unsigned" without_a_signature
}

leaves_nothing() {
	files | diff /root/before -
	prints_nothing dkms status
	[[ ! -e /var/lib/dkms/mlx4-rdma ]]
}

stage_remove() {
	check "an initramfs that asks for mlx4_ib gets mlx4_rdma" came_up before
	check "ibv_rc_pingpong runs after that too" works_on mlx4_rdma
	check "the package goes, and a program keeps the card" undisturbed dpkg --remove $PACKAGE
	check "files, module tables and initramfs are as before" leaves_nothing
}

stage_after() {
	check "mlx4_ib works again" works_on mlx4_ib
	check "our module is gone" expect 1 "not found" modprobe mlx4_rdma
}

"stage_$1"
finish
