# SPDX-License-Identifier: GPL-2.0
"""The base of the tests that run mlx4-rdma on a made-up server."""

import io
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from fake_server import FakeServer, cli
from support import Case

FIRST, SECOND = "0000:03:00.0", "0000:8a:00.0"
OURS, INTREE = "mlx4_rdma", "mlx4_ib"


class Owner(Case):
    def setUp(self):
        super().setUp()
        self.server = FakeServer(self.dir)
        self.output = io.StringIO()

    @contextmanager
    def captured(self):
        with redirect_stdout(self.output), redirect_stderr(self.output):
            self.output.seek(0)
            self.output.truncate()
            yield

    def expect(self, status, pattern, *argv):
        """Returns the output, on one line."""
        with self.captured():
            try:
                ended = cli.main(argv, self.server)
            except SystemExit as exit:
                ended = exit.code
        text = " ".join(self.output.getvalue().split())
        self.assertRegex(text, pattern)
        self.assertEqual(ended, status, text)
        return text
