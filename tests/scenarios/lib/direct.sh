# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the scenarios of mlx4-direct.
# shellcheck source=tests/scenarios/lib/adapter.sh
. /src/tests/scenarios/lib/adapter.sh

# all_pass ARG...: those tests of direct-test, of which there must be some, and no skip.
# The provider leaves parts of its objects uninitialized, so no allocation may come zeroed.
all_pass() {
	local output

	output=$(MALLOC_PERTURB_=165 direct-test $DEVICE "$@") || die "$output"
	contains "$output" $'\n'"ok 1 - "
	[[ $output != *"# SKIP"* ]] || die "$output"
}

# key_value SERVER-HOST SERVER CLIENT: values of many lengths come back as they went.
key_value() {
	local length value commands="" expected=""

	for length in 0 1 11 12 13 72 73 191 192 193 500 767 768; do
		printf -v value "%0$((length + 9))d" $((length * 1234567))
		value=${value:9}
		commands+="put key$length $value"$'\n'"get key$length"$'\n'
		expected+="stored"$'\n'"$value"$'\n'
	done
	# As typed on Windows
	commands+=$'\r\nPUT key1 two words\r\n  Get key1\r\nget nothing'
	expected+=$'stored\ntwo words\nnot found'

	serve "$1" $EXCHANGE_PORT "$2" -c 1
	client "$3" "host$1" <<<"$commands"
	equal "$client_said" "$expected"
}
