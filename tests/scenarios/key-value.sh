#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The example of mlx4-direct between two hosts.
# shellcheck source=tests/scenarios/lib/direct.sh
. /src/tests/scenarios/lib/direct.sh

# refuses INPUT REGEX
refuses() {
	local said status=0

	serve 2 $EXCHANGE_PORT kv-direct -c 1
	said=$(kv-direct host2 <<<"$1" 2>&1) || status=$?
	equal $status 1
	contains "$said" "$2"
	wait "$server_pid"
}

# UC loses a packet without a word, so the client must ask again.
survives_losses() {
	trap 'cxctl wire clear' EXIT
	cxctl wire drop 10
	key_value 2 kv-direct kv-direct
}

# The first client stays silent, and the second sends an address with an MTU of 0.
outlives_bad_clients() {
	local silent wrong

	serve 2 $EXCHANGE_PORT kv-direct -c 3
	exec {silent}<>/dev/tcp/host2/$EXCHANGE_PORT {wrong}<>/dev/tcp/host2/$EXCHANGE_PORT
	head -c 24 /dev/zero >&"$wrong"
	client kv-direct host2 <<<"get a"
	exec {silent}>&- {wrong}>&-
	equal "$client_said" "not found"
	contains "$server_said" "cannot connect the QP to the peer's address"
}

names_a_wrong_port() {
	local said status=0

	said=$(timeout $TIMEOUT kv-direct -i 9 2>&1) || status=$?
	equal $status 1
	contains "$said" "cannot query the port"
}

check "values go to the other host and back" delivers 2 2000 key_value 2 kv-direct kv-direct
check "they do so on a lossy wire" survives_losses
check "a value that is too long is refused" refuses $'get a\n'"put a $(printf %0769d 0)" \
	"line 2: a key has up to 24 bytes, and a value up to 768"
check "an unknown command is refused" refuses "delete a" "line 1 is neither"
check "the server outlives a silent client and a wrong address" outlives_bad_clients
check "the server names a wrong port before it listens" names_a_wrong_port
finish
