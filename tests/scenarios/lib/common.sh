# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A scenario sources this, calls check or skip for each test, and ends with
# finish. $DRIVER is ours, intree or none.
set -u -o pipefail
# shellcheck source=scripts/guest/lib.sh
. /src/scripts/guest/lib.sh

results=0

# check NAME COMMAND...: one test. COMMAND runs in a subshell, where the first
# command that fails ends it; its output is shown only then.
check() {
	local name=$1 log=/tmp/check.$$ status

	shift
	# Not as a condition, where bash would ignore set -e.
	(
		set -eE
		trap 'echo "failed: $BASH_COMMAND" >&2' ERR
		"$@"
	) &>"$log"
	status=$?
	if ((status)); then
		echo "not ok $((++results)) - $name"
		sed 's/^/# /' "$log"
	else
		echo "ok $((++results)) - $name"
	fi
}

# skip NAME REASON
skip() {
	echo "ok $((++results)) - $1 # SKIP $2"
}

finish() {
	echo "1..$results"
}

# equal ACTUAL EXPECTED
equal() {
	[[ $1 == "$2" ]] || die "got '$1', expected '$2'"
}

# prints_nothing COMMAND...: COMMAND must also succeed, which `equal "$(COMMAND)" ""` overlooks.
prints_nothing() {
	local output

	output=$("$@") || die "status $? from: $*"
	[[ -z $output ]] || die "$1 printed:"$'\n'"$output"
}

# finds_nothing GREP-ARGUMENT...: unlike `! grep`, this fails if grep cannot read a file.
finds_nothing() {
	local status=0

	grep "$@" || status=$?
	((status == 1)) || die "status $status from: grep $*"
}

# contains TEXT EXTENDED-REGEX
contains() {
	[[ $1 =~ $2 ]] || die "nothing matches '$2' in:"$'\n'"$1"
}
