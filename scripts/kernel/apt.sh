# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# apt for scripts that run in the rootfs, which is read-only: its state goes to /tmp.

mkdir -p /tmp/lists/partial /tmp/cache/archives/partial /tmp/sources
cp /etc/apt/sources.list.d/* /tmp/sources
cat >/tmp/apt.conf <<EOF
Dir::State::Lists "/tmp/lists";
Dir::Cache "/tmp/cache";
Dir::Etc::SourceParts "/tmp/sources";
Debug::NoLocking "true";
APT::Sandbox::User "root";
Acquire::Languages "none";
EOF
export APT_CONFIG=/tmp/apt.conf
cd /tmp || exit

# download install|satisfy WHAT...: with all that it needs and the rootfs lacks.
download() {
	apt-get -y --download-only --no-install-recommends "$@"
}

# unpack DIR PACKAGE [PATH...]
unpack() {
	into=$1 package=$2
	shift 2
	dpkg-deb --fsys-tarfile "$package" | tar -x -C "$into" --no-same-owner "$@"
}

# unpack_downloads DIR
unpack_downloads() {
	for archive in /tmp/cache/archives/*.deb; do
		unpack "$1" "$archive"
	done
}
