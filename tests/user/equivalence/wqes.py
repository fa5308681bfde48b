# SPDX-License-Identifier: GPL-2.0
"""Send and receive WQEs.

The card reads neither the padding after inline bytes nor what follows the end of a
scatter list. Earlier laps of the ring leave anything there, so it is no part of a WQE.
"""

from commands import SERVICE_SPECIAL, SERVICE_UD, QueuePair
from layout import Item, Layout, Part, opaque
from names import Names

UNIT = 16
END_OF_LIST = 0x100
NEXT_IS_GRH = 3
PSNS = 1 << 24

START = "owner:1 _:24 big_header:1 _:1 opcode:5 _:25 fence:1 units:6"
CONTROL_FLAGS = """remote_srq:24 strong_order:1 _:1 l4_checksum:1 ip_checksum:1 signal:2
    solicited:1 loopback:1"""
CONTROL = Layout(16, f"{START} {CONTROL_FLAGS} immediate:32")
CONTROL_INVALIDATING = Layout(16, f"{START} {CONTROL_FLAGS} invalidate:32=key")
CONTROL_SPECIAL = Layout(16, f"""{START} _:14 vl15:1 keep_slid:1 rate:4 sl:4 _:3 icrc:1 signal:2
    solicited:1 loopback:1 dlid:16 _:16""")
CONTROL_SPECIAL_ON_ETHERNET = Layout(16, """owner:1 _:26 opcode:5 priority:3 _:22 fence:1 units:6
    dmac_high:16 _:11 icrc:1 signal:2 solicited:1 loopback:1 dmac_low:32""")
DATAGRAM = Layout(48, """av.loopback:1 _:1 av.has_vlan:1 _:3 av.port:2 av.pd:24=pd _:8 av.grh:1
    av.path_bits:7 av.dlid:16 _:8 av.gid_index:8 av.rate:8 av.hop_limit:8 av.sl:4
    av.traffic_class:8 av.flow_label:20 av.dgid:128 _:8 remote_qp:24=qp qkey:32 vlan:16
    dmac:48""")
REMOTE = Layout(16, "remote_address:64=address remote_key:32=key _:32")
ATOMIC = Layout(16, "swap_or_add:64 compare:64")
MASKS = Layout(16, "swap_mask:64 compare_mask:64")
REGISTER = Layout(48, """atomic:1 remote_write:1 remote_read:1 local_write:1 local_read:1 _:27
    key:32=key page_list:64=page_list start:64 length:64 offset:32 log_page:32 _:64""")
INVALIDATE = Layout(32, "_:64 key:32=key _:160")
SEGMENTATION = Layout(4, "mss:16 header_bytes:16")
INLINE = Layout(4, "inline:1 length:31")
POINTER = Layout(16, "length:32 key:32=key address:64=address")
SRQ_LINK = Layout(16, "_:16 next:16 _:96")

LRH = Layout(8, "vl:4 version:4 sl:4 _:2 next:2 dlid:16 _:5 words:11 slid:16")
GRH = Layout(40, """version:4 traffic_class:8 flow_label:20 length:16 next:8 hop_limit:8
    sgid:128 dgid:128""")
FRAME = Layout(14, "dmac:48 smac:48 type:16")
VLAN = Layout(4, "priority:3 _:1 id:12 type:16")
IPV4 = Layout(20, """version:4 words:4 traffic_class:8 length:16 id:16 fragment:16 hop_limit:8
    next:8 checksum:16 source:32 destination:32""")
UDP = Layout(8, "source:16 destination:16 length:16 checksum:16")
# What follows each EtherType
FRAME_LAYERS = {
    0x8100: [("vlan.", VLAN)],
    0x8915: [("grh.", GRH)],
    0x0800: [("ipv4.", IPV4), ("udp.", UDP)],
    0x86dd: [("ipv6.", GRH), ("udp.", UDP)],
}
BTH_AND_DETH = Layout(20, """opcode:8 solicited:1 migrated:1 pad:2 version:4 pkey:16 _:8
    remote_qp:24 ack_request:1 _:7 psn:24 qkey:32 _:8 source_qp:24=qp""")

OPCODES: dict[int, tuple[str, list[Layout]]] = {
    0x01: ("send with invalidate", []),
    0x08: ("write", [REMOTE]),
    0x09: ("write with immediate", [REMOTE]),
    0x0a: ("send", []),
    0x0b: ("send with immediate", []),
    0x0e: ("LSO", [SEGMENTATION]),
    0x10: ("read", [REMOTE]),
    0x11: ("compare and swap", [REMOTE, ATOMIC]),
    0x12: ("fetch and add", [REMOTE, ATOMIC]),
    0x14: ("masked compare and swap", [REMOTE, ATOMIC, MASKS]),
    0x15: ("masked fetch and add", [REMOTE, ATOMIC]),
    0x19: ("fast register", [REGISTER]),
    0x1b: ("local invalidate", [INVALIDATE]),
}


def next_unit(at: int) -> int:
    return -(-at // UNIT) * UNIT


def gather_list(wqe: bytes, at: int) -> tuple[list[Part], bytes]:
    """The entries, and all the bytes that they hold inline."""
    parts: list[Part] = []
    inline = b""
    while at < len(wqe):
        prefix = f"entry {len(parts)}."
        parts.append(Part(INLINE, wqe[at:], prefix))
        if parts[-1]["inline"]:
            end = at + INLINE.size + parts[-1]["length"]
            inline += wqe[at + INLINE.size:end]
            at = next_unit(end)
        else:
            parts[-1] = Part(POINTER, wqe[at:], prefix)
            at += POINTER.size
    return parts, inline


def ordinary_send(wqe: bytes, index: int, qp: QueuePair) -> Item:
    opcode = Part(CONTROL, wqe)["opcode"]
    name, layouts = OPCODES.get(opcode, (f"opcode {opcode:#x}", []))
    control = CONTROL_INVALIDATING if name == "send with invalidate" else CONTROL
    facts: dict[str, object] = {"index": index}
    parts = []
    at = 0
    for layout in [control] + [DATAGRAM] * (qp.service == SERVICE_UD) + layouts:
        parts.append(Part(layout, wqe[at:]))
        at += layout.size
    if name == "LSO":
        end = at + parts[-1]["header_bytes"]
        facts["header"], at = wqe[at:end].hex(), next_unit(end)
    entries, inline = gather_list(wqe, at)
    return Item(f"{name} WQE", facts | opaque(inline, "inline bytes"), parts + entries)


def infiniband_headers(packet: bytes) -> list[Part]:
    headers = [Part(LRH, packet, "lrh.")]
    if headers[0]["next"] == NEXT_IS_GRH:
        headers.append(Part(GRH, packet[LRH.size:], "grh."))
    return headers


def ethernet_headers(packet: bytes) -> list[Part]:
    headers, at = [Part(FRAME, packet, "ethernet.")], FRAME.size
    while "type" in headers[-1].layout.fields and headers[-1]["type"] in FRAME_LAYERS:
        for prefix, layout in FRAME_LAYERS[headers[-1]["type"]]:
            headers.append(Part(layout, packet[at:], prefix))
            at += layout.size
    return headers


def special_send(wqe: bytes, index: int, qp: QueuePair, ethernet: bool) -> Item:
    """How far the ring has come depends on the subnet's own traffic, so count from there."""
    control = Part(CONTROL_SPECIAL_ON_ETHERNET if ethernet else CONTROL_SPECIAL, wqe)
    control.rename("owner", f"lap + {(control['owner'] - index // qp.sq_size) % 2}")
    entries, packet = gather_list(wqe, control.layout.size)

    headers = ethernet_headers(packet) if ethernet else infiniband_headers(packet)
    at = sum(header.layout.size for header in headers)
    transport = Part(BTH_AND_DETH, packet[at:], "bth.")
    transport.rename("psn", f"index + {(transport['psn'] - index) % PSNS}")
    title = " ".join(["WQE with headers", *(header.prefix.rstrip(".") for header in headers)])
    return Item(title, opaque(packet[at + BTH_AND_DETH.size:], "inline bytes"),
                [control, *entries, *headers, transport])


def send(wqe: bytes, index: int, qp: QueuePair, names: Names, ethernet: bool) -> Item:
    item = (special_send(wqe, index, qp, ethernet) if qp.service == SERVICE_SPECIAL else
            ordinary_send(wqe, index, qp))
    for part in item.parts:
        part.rename_numbers(names.denote)
    return item


def receive(wqe: bytes, index: int, shared: bool, qp: QueuePair, names: Names) -> Item:
    parts = [Part(SRQ_LINK, wqe)] if shared else []
    for i, at in enumerate(range(SRQ_LINK.size * shared, len(wqe), POINTER.size)):
        entry = Part(POINTER, wqe[at:], f"entry {i}.")
        parts.append(entry)
        if entry["key"] == END_OF_LIST:
            break
        if qp.service == SERVICE_SPECIAL:
            entry.rename("address", names.fresh("buffer of ib_mad"))
        entry.rename_numbers(names.denote)
    return Item("SRQ WQE" if shared else "receive WQE",
                {} if qp.service == SERVICE_SPECIAL else {"index": index}, parts)
