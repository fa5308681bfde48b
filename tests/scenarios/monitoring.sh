#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Prometheus's node exporter reads each port, on either link layer.
# shellcheck source=tests/scenarios/lib/hosts.sh
. /src/tests/scenarios/lib/hosts.sh

EXPORTER=/node-exporter/usr/bin/prometheus-node-exporter
HTTP_PORT=9100

scrape() {
	local server

	exec {server}<>/dev/tcp/127.0.0.1/$HTTP_PORT
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&$server
	cat <&$server
}

# The collector gives up at the first file that it cannot read or parse.
collector_succeeds() {
	local metrics port name

	$EXPORTER --web.listen-address 127.0.0.1:$HTTP_PORT --web.disable-exporter-metrics \
		--collector.disable-defaults --collector.infiniband &
	# shellcheck disable=SC2064 # the process is this one
	trap "kill $!" EXIT
	await listening $HTTP_PORT
	metrics=$(scrape)
	contains "$metrics" 'node_scrape_collector_success\{collector="infiniband"\} 1'
	for port in 1 2; do
		for name in state_id rate_bytes_per_second port_packets_received_total \
			port_data_transmitted_bytes_total; do
			contains "$metrics" "node_infiniband_$name"'\{device="'$DEVICE'",port="'$port'"\} [0-9]'
		done
	done
}

check "the exporter's infiniband collector succeeds" collector_succeeds
finish
