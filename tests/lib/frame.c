// SPDX-License-Identifier: GPL-2.0
/* Builds Ethernet frames, field by field as the RFCs draw them. */
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include "packet.h"

#define SENDER			UNICAST(0xfe)
#define DEFAULT_PAYLOAD		100
#define ETHERTYPE_EXPERIMENT	0x88b5
#define IPV4_PLAIN_HEADER	0x4500
#define IPV6_PLAIN_HEADER	0x60000000
#define DOCUMENTATION_PREFIX	0x20010db8
#define TCP_PLAIN_HEADER	0x50

static void put(struct frame *frame, uint64_t value, size_t len)
{
	CHECK(frame->len + len <= FRAME_ROOM);
	while (len--)
		frame->bytes[frame->len++] = value >> (NBBY * len);
}

static void put_mac(struct frame *frame, struct mac mac)
{
	for (size_t i = 0; i < ETH_ALEN; i++)
		put(frame, mac.bytes[i], 1);
}

static void put_ipv4(struct frame *frame, const struct headers *headers, size_t len)
{
	put(frame, ETHERTYPE_IP, 2);
	put(frame, IPV4_PLAIN_HEADER, 2);
	put(frame, sizeof(struct iphdr) + len, 2);
	put(frame, random_word(), 2);
	put(frame, IP_DF, 2);
	put(frame, IPDEFTTL, 1);
	put(frame, headers->protocol, 1);
	frame->ip_checksum = frame->len;
	put(frame, 0, 2);
	frame->addresses = frame->len;
	put(frame, headers->from_ip, 4);
	put(frame, headers->to_ip, 4);
}

static void put_ipv6_address(struct frame *frame, uint32_t end)
{
	put(frame, DOCUMENTATION_PREFIX, 4);
	put(frame, 0, 8);
	put(frame, end, 4);
}

static void put_ipv6(struct frame *frame, const struct headers *headers, size_t len)
{
	put(frame, ETHERTYPE_IPV6, 2);
	put(frame, IPV6_PLAIN_HEADER, 4);
	put(frame, len, 2);
	put(frame, headers->protocol, 1);
	put(frame, IPDEFTTL, 1);
	frame->addresses = frame->len;
	put_ipv6_address(frame, headers->from_ip);
	put_ipv6_address(frame, headers->to_ip);
}

static void put_ip_and_transport(struct frame *frame, const struct headers *headers, size_t payload)
{
	bool tcp = headers->protocol == IPPROTO_TCP;
	size_t len = payload + (tcp ? sizeof(struct tcphdr) : sizeof(struct udphdr));

	if (headers->ipv6)
		put_ipv6(frame, headers, len);
	else
		put_ipv4(frame, headers, len);
	frame->addresses_len = frame->len - frame->addresses;
	frame->transport = frame->len;
	put(frame, headers->from_port, 2);
	put(frame, headers->to_port, 2);
	if (tcp) {
		/* Sequence and acknowledgment numbers */
		put(frame, random_word(), 8);
		put(frame, TCP_PLAIN_HEADER, 1);
		put(frame, TH_ACK, 1);
		put(frame, TCP_MAXWIN, 2);
	} else {
		put(frame, len, 2);
	}
	frame->transport_checksum = frame->len;
	/* In TCP the urgent pointer follows. */
	put(frame, 0, tcp ? 4 : 2);
}

static uint32_t sum_of(const struct frame *frame, size_t from, size_t to)
{
	uint32_t sum = 0;

	for (size_t i = from; i < to; i++)
		sum += frame->bytes[i] << ((i - from) % 2 ? 0 : NBBY);
	return sum;
}

static void store_checksum(struct frame *frame, size_t offset, uint32_t sum)
{
	uint16_t checksum = htobe16(UINT16_MAX - sum % UINT16_MAX);

	memcpy(frame->bytes + offset, &checksum, sizeof(checksum));
}

static void add_checksums(struct frame *frame, uint8_t protocol)
{
	size_t ip = frame->transport - sizeof(struct iphdr);

	if (frame->ip_checksum)
		store_checksum(frame, frame->ip_checksum, sum_of(frame, ip, frame->transport));
	/* The pseudo-header's addresses stand right before the transport header. */
	store_checksum(frame, frame->transport_checksum,
		       sum_of(frame, frame->addresses, frame->len) + protocol +
		       frame->len - frame->transport);
}

struct frame *frame_new(const struct headers *headers)
{
	size_t payload = headers->payload ?: DEFAULT_PAYLOAD;
	struct frame *frame = zalloc(sizeof(*frame));

	put_mac(frame, headers->to);
	put_mac(frame, SENDER);
	if (headers->tag) {
		put(frame, ETHERTYPE_VLAN, 2);
		put(frame, headers->tag, 2);
	}
	if (headers->protocol)
		put_ip_and_transport(frame, headers, payload);
	else
		put(frame, ETHERTYPE_EXPERIMENT, 2);
	while (payload--)
		put(frame, random_word(), 1);
	if (headers->protocol)
		add_checksums(frame, headers->protocol);
	return frame;
}

bool frame_is_ours(const uint8_t *bytes, size_t len)
{
	return len >= ETH_HLEN && !memcmp(bytes + ETH_ALEN, SENDER.bytes, ETH_ALEN);
}

void check_frame(const uint8_t *bytes, size_t len, const struct frame *want)
{
	CHECK_EQ(len, want->len);
	for (size_t i = 0; i < len; i++)
		if (bytes[i] != want->bytes[i])
			fail("byte %zu of a frame of %zu is 0x%02x, not 0x%02x", i, len, bytes[i],
			     want->bytes[i]);
}
