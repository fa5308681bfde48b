# SPDX-License-Identifier: GPL-2.0
"""The notes of `mlx4-rdma status`: limits and settings that make some programs fail."""

from fake_server import ACTIVE, host
from owner_case import FIRST, INTREE, OURS, Owner

ETHERNET = ("Ethernet", "4: ACTIVE", "5: LinkUp")
PARAMETERS = "sys/module/mlx4_core/parameters"
NO_BAR = "0x0000000000000000 0x0000000000000000 0x0000000000000000\n"


class Notes(Owner):
    def status(self, pattern=""):
        """No note may make a healthy host look otherwise."""
        return self.expect(0, f"{pattern}.* Nothing is in the way.$", "status")

    def test_the_advice_on_mtts_doubles_the_table(self):
        self.server.add(FIRST, OURS)
        # By hand from mlx4_make_profile(): GiB of RAM, page size, the parameter; the result
        for ram, page, parameter, expected in [
                (1, 4096, 0, "1048576 MTTs, which map 4 GiB.*log_mtts_per_seg=1"),
                (1, 4096, 3, "8388608 MTTs, which map 32 GiB.*log_mtts_per_seg=4"),
                (2, 4096, 0, "1048576 MTTs.*log_mtts_per_seg=1"),
                (3, 4096, 0, "2097152 MTTs.*log_mtts_per_seg=2"),
                (62, 4096, 0, "33554432 MTTs, which map 128 GiB.*log_mtts_per_seg=6"),
                (62, 4096, 3, "33554432 MTTs.*log_mtts_per_seg=6"),
                (128, 4096, 0, "67108864 MTTs.*log_mtts_per_seg=7"),
                (62, 65536, 0, "2097152 MTTs, which map 128 GiB in 64 KiB.*log_mtts_per_seg=2"),
                (129, 4096, 0, "134217728 MTTs.*at its largest"),
                (1, 4096, 7, "134217728 MTTs.*at its largest"),
                (16384, 4096, 0, "2147483648 MTTs.*at its largest")]:
            self.server.page = page
            self.server.put({"proc/meminfo": f"MemTotal:  {ram << 20} kB\nMemFree: 1 kB\n",
                             f"{PARAMETERS}/log_mtts_per_seg": f"{parameter}\n"})
            self.status(f"Notes: .*{FIRST}: .* {expected}")

    def test_the_limit_of_contexts_comes_from_the_uar_bar(self):
        bar = "0x00000000fd000000 0x00000000fdffffff 0x000000000014220c\n"
        self.server.add(FIRST, OURS).put({"resource": 2 * NO_BAR + bar + NO_BAR})
        self.server.summary = [{"pd": 3, "ctx": 1900}]
        self.status("UARs for about 1920 .*contexts, and 1900 are open")
        for answer in host.Failure("rdma is not installed"), "[{", "[]", "[{}]", "[1]":
            self.server.summary = answer
            self.assertNotIn("are open", self.status("about 1920"))

    def test_an_ethernet_mtu_limits_the_path_mtu(self):
        card = self.server.add(FIRST, OURS, ports=[ACTIVE, ETHERNET])
        card.put({"net/ib0/dev_port": "0", "net/ib0/mtu": "2044", "net/eth7/dev_port": "1"})
        for mtu, largest in (1500, 1024), (1119, 512), (2144, 2048), (4191, 2048):
            card.put({"net/eth7/mtu": str(mtu)})
            text = self.status(f"port 2: the MTU of eth7, {mtu}, allows a path MTU of {largest}"
                               ".*mtu 4192")
            self.assertNotIn("ib0,", text)
        card.put({"net/eth7/mtu": "300"})
        self.status("allows no RoCE")
        card.put({"net/eth7/mtu": "4192"})
        self.assertNotIn("path MTU", self.status())

    def test_flow_rules_are_mentioned_where_the_parameter_would_help(self):
        for device, port, value, noted in [("0x1003", ETHERNET, 10, True),
                                           ("0x1007", ETHERNET, 7, True),
                                           ("0x1003", ETHERNET, -1, False),
                                           ("0x1003", ETHERNET, 0, False),
                                           ("0x1003", ACTIVE, 10, False),
                                           ("0x673c", ETHERNET, 10, False)]:
            self.setUp()
            self.server.add(FIRST, OURS, device=device, ports=[port])
            self.server.put({f"{PARAMETERS}/log_num_mgm_entry_size": str(value)})
            self.assertEqual("log_num_mgm_entry_size=-1" in self.status(), noted, (device, value))

    def test_packets_that_found_no_receive_are_reported(self):
        card = self.server.add(FIRST, OURS)
        counters = "infiniband/ibp3s0/hw_counters"
        card.put({f"{counters}/rq_num_udsdprd": "0\n"})
        self.assertNotIn("Notes", self.status())
        card.put({f"{counters}/rq_num_udsdprd": "17\n", f"{counters}/rq_num_ucsdprd": "4\n"})
        self.status(r"17 UD packets .*\(rq_num_udsdprd\).* 4 UC packets .*\(rq_num_ucsdprd\)")

    def test_files_that_make_no_sense_give_no_note(self):
        card = self.server.add(FIRST, OURS, ports=[ETHERNET])
        for text in "", "what\n\never", "-5":
            card.put({"resource": text, "net/eth0/dev_port": "0", "net/eth0/mtu": text,
                      "infiniband/ibp3s0/hw_counters/rq_num_udsdprd": text})
            self.server.put({"proc/meminfo": text, f"{PARAMETERS}/log_mtts_per_seg": text,
                             f"{PARAMETERS}/log_num_mgm_entry_size": text})
            self.assertNotIn("Notes", self.status())

    def test_a_virtual_function_is_not_told_the_limits_of_a_whole_card(self):
        self.server.add(FIRST, INTREE, device="0x1004")
        self.server.put({"proc/meminfo": "MemTotal: 1048576 kB",
                         f"{PARAMETERS}/log_mtts_per_seg": "0"})
        self.assertNotIn("MTT", self.expect(0, "virtual function", "status"))
