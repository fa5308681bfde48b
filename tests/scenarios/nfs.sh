#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NFS over RDMA, to a tmpfs on host 2.
# timeout: 900
# shellcheck source=tests/scenarios/lib/storage.sh
. /src/tests/scenarios/lib/storage.sh

# Through the page cache, as most programs write.
write_and_read() {
	new_data $STORE_BYTES
	raises 1 fast_registrations $STORE_REQUESTS raises 1 local_invalidations $STORE_REQUESTS \
		delivers 2 $STORE_BYTES dd if=$DATA of=$MOUNT/file bs=1M conv=fsync status=none
	server_holds_data $EXPORT/file
	umount -n $MOUNT
	nfs_mount
	delivers 1 $STORE_BYTES holds_data $MOUNT/file
}

# The server invalidates a key only for a request that fits one memory region.
small_writes() {
	local count=16 size=$((64 * KIB))

	new_data $((count * size))
	raises 1 remote_invalidations $count \
		dd if=$DATA of=$MOUNT/file bs=$size oflag=direct status=none
	server_holds_data $EXPORT/file
}

# survives FAULT...
survives() {
	store_through $MOUNT/file "$@"
	server_holds_data $EXPORT/file
	holds_data $MOUNT/file
}

is_disconnected() {
	! grep -qw CONNECTED /sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma/xprt_state
}

lose_connection() {
	! is_disconnected || die "there is no connection to lose"
	without_cable 1 await is_disconnected
}

unmount() {
	umount -n $MOUNT
	objects_are_as_counted
}

check "the server starts" at 2 nfs_server_start
count_objects
check "the client mounts" nfs_mount
check "64 MiB are written, and read back after a remount" write_and_read
check "the server invalidates the keys of small writes" small_writes
check "a write survives 5 s without the server's cable" survives with_cable_pulled 2
check "a write survives the loss of its connection" survives lose_connection
check "a write survives a restart of OpenSM" survives with_new_sm
check "unmounting leaves no QP or memory region" unmount
check "the server stops" at 2 nfs_server_stop
finish
