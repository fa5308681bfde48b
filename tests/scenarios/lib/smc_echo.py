# SPDX-License-Identifier: GPL-2.0
"""Sends a file to a server and takes it back, over an AF_SMC socket.

smc_echo.py server PORT
smc_echo.py client ADDRESS PORT SOURCE COPY
"""
import socket
import sys
from pathlib import Path

AF_SMC = 43


def smc_socket():
    """SMC takes IPv4 addresses, which Python encodes only for a socket that it thinks is INET."""
    descriptor = socket.socket(AF_SMC, socket.SOCK_STREAM).detach()
    return socket.socket(socket.AF_INET, socket.SOCK_STREAM, 0, descriptor)


def receive_all(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def server(port):
    with smc_socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("", int(port)))
        listener.listen()
        with listener.accept()[0] as connection:
            connection.sendall(receive_all(connection))


def client(address, port, source, copy):
    with smc_socket() as connection:
        connection.connect((address, int(port)))
        connection.sendall(Path(source).read_bytes())
        connection.shutdown(socket.SHUT_WR)
        Path(copy).write_bytes(receive_all(connection))


if __name__ == "__main__":
    {"server": server, "client": client}[sys.argv[1]](*sys.argv[2:])
