#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same verbs under mlx4_ib and under $DRIVER must hand the card the same bits.
# Under intree this is the control: two loads of mlx4_ib, and no difference allowed.
# Both ports must have the same link layer. With BOND=1 they are Ethernet, and in a bond.
# shellcheck source=tests/scenarios/lib/equivalence.sh
. /src/tests/scenarios/lib/equivalence.sh

: "${BOND:=0}"
MODULE=rdma_kverbs_test
REFERENCE=$OUT/reference.jsonl
CANDIDATE=$OUT/candidate.jsonl

# The bond takes the name and the addresses of port1, and the next load of a driver finds it.
set_up_bond() {
	local port

	modprobe 8021q
	modprobe bonding max_bonds=0
	{
		for port in 1 2; do
			printf '%s\n' "address flush dev port$port" "link set port$port down" \
				"link set port$port name slave$port"
		done
		printf '%s\n' "link add port1 type bond mode active-backup miimon 100" \
			"link set slave"{1,2}" master port1" "link set port1 up" \
			"address add 10.11.0.1/24 dev port1" "address add fd00:11::1/64 dev port1 nodad"
		neighbours replace port1 10.11 fd00:11
		vlan 1 101
	} | ip -batch -
	await reads /sys/class/net/slave2/bonding_slave/mii_status up
}

# The drivers name a bonded device differently, and the test module goes by the name.
adopt_bonded_device() {
	find_device
	[[ $DEVICE == mlx4_0 ]] || rdma dev set "$DEVICE" name mlx4_0
	find_device
	[[ ! -e $SYSFS/ports/2 ]]
	rmmod $MODULE
	modprobe $MODULE device=$DEVICE
}

take_down_bond() {
	ip link delete port1
	lab-ethernet up
}

remove_the_scripts_addresses() {
	if ((BOND)); then
		printf 'address delete %s dev port1\n' 10.11.0.20{1,2}/32 fd00:11::1:0:1/128 |
			ip -batch -
		return
	fi
	ip -batch - <<-EOT
		address delete 10.11.0.202/32 dev port1
		address delete fd00:11::2:0:1/128 dev port1
		address delete 10.12.0.201/32 dev port2
	EOT
}

switch_driver() {
	cxctl trace mark "step:$1" && LAB_SM=0 lab-driver "$2"
}

# The subnet manager runs only between the recordings, to bring the ports up.
record() {
	local status=0

	traced switch_driver load "$1" >"$2"
	[[ $link == ethernet ]] || lab-sm start
	((!BOND)) || adopt_bonded_device
	wait_until 120 port_is ACTIVE 1
	((BOND)) || wait_until 120 port_is ACTIVE 2
	lab-sm stop
	[[ $link == ethernet ]] || equivalence-script --clear-violations
	traced equivalence-script >>"$2" || status=$?
	traced switch_driver unload none >>"$2"
	[[ $link != ethernet ]] || remove_the_scripts_addresses
	return $status
}

compare() {
	python3 -B "$TOOLS/compare.py" "${options[@]}" "$@"
}

# is_caught FAULT STEP FIELD...: the comparison fails, and names each FIELD.
is_caught() {
	local injected=/tmp/injected.jsonl output field status=0

	python3 -B "$TOOLS/inject.py" "$1" "$2" "$CANDIDATE" >$injected
	output=$(compare --step "$2" "$REFERENCE" $injected) || status=$?
	equal $status 1
	for field in "${@:3}"; do
		contains "$output" "$field is "
	done
}

modprobe $MODULE device=$DEVICE || die "cannot load $MODULE; the lab needs --modules"
if ((BOND)); then
	options+=(--with bond)
	check "the ports enter a bond, which gets a VLAN and neighbours" set_up_bond
elif [[ $link == ethernet ]]; then
	check "the ports get VLANs and neighbours" set_up_network
fi
lab-driver none
# Bringing the card up must be part of neither recording.
modprobe mlx4_core
check "the script runs under mlx4_ib" record intree "$REFERENCE"
check "the script runs under the driver on test" record "$DRIVER" "$CANDIDATE"
check "the test module unloads" rmmod $MODULE
if ((BOND)); then
	check "the bond goes" take_down_bond
elif [[ $link == ethernet ]]; then
	check "the VLANs and neighbours go" take_down_network
fi

check "nothing differs but what is listed" compare "$REFERENCE" "$CANDIDATE"
check "a flipped context bit is caught" is_caught named-bit user/rc_with_srq \
	"INIT2RTR_QP: remote_atomic"
if [[ $link == ethernet ]]; then
	check "a wrong VLAN is caught" is_caught vlan user/rc_with_srq \
		"INIT2RTR_QP: primary.vlan_index"
	check "a wrong GID is caught" is_caught gid add_gid "GID table: slot 0.address"
fi
if [[ $link/$steering == ethernet/rules ]]; then
	check "a rule for the wrong QP is caught" is_caught rule-qp user/flow_rules_for_raw \
		"FLOW_ATTACH: qp"
fi
if [[ $link/$steering == infiniband/rules ]] && adapter_has dmfs_ipoib; then
	check "a rule of IPoIB for the wrong QP is caught" is_caught rule-qp \
		kernel/netdev_qp_receives_again_after_a_reset "FLOW_ATTACH: qp"
fi
((!BOND)) || check "the wrong port of the bond is caught" is_caught bond-port user/ud \
	"INIT2RTR_QP: primary.second_port"
if full_suite; then
	check "a flipped bit that has no name is caught" is_caught unnamed-bit user/rc_with_srq \
		"INIT2RTR_QP: unnamed bits at 0xfc"
	check "an SRQ's CQ and domain swapped are caught" is_caught srq-numbers user/xrc_domains \
		"SW2HW_SRQ: cq" "SW2HW_SRQ: xrc_domain"
	check "a QP's two CQs swapped are caught" is_caught qp-cqs user/rc_with_srq \
		"RST2INIT_QP: send_cq" "RST2INIT_QP: receive_cq"
	check "two pages of an SRQ swapped are caught" is_caught last-pages user/large_srq \
		"SW2HW_SRQ: mtt"
	check "two pages of a re-registered MR swapped are caught" is_caught last-pages \
		user/large_reregistration "rewritten MPT: mtt"
fi
if full_suite && [[ $link == infiniband ]]; then
	check "a wrong SL for MAD_IFC is caught" is_caught mad-source user/mads "MAD_IFC: source.sl"
	check "an unchecked M_Key is caught" is_caught mad-keys user/mads "MAD_IFC: variant"
	check "a new kind of query is caught" is_caught mad-query load "MAD_IFC: query .*"
	check "a wrong status in a response is caught" is_caught mad-response user/mads \
		"GetResp of class 0x81: mad.status"
	check "a wrong bit in a WQE of QP0 is caught" is_caught mad-wqe user/mads "0x81: vl15"
	check "a changed trap is caught" is_caught trap user/traps "Trap of class 0x1: mad.modifier"
fi
finish
