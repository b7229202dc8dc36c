"""Runs first in the sandbox: `enter.py CHANNEL_FD PORT COMMAND...`.

It listens on PORT of the sandbox's own loopback, sends the socket over CHANNEL_FD, and executes
COMMAND. That lets the model, and the steps that it runs, stay in the test's process.
"""

import os
import socket
import sys

if __name__ == "__main__":
    channel_fd, port, *command = sys.argv[1:]
    with (
        socket.socket(fileno=int(channel_fd)) as channel,
        socket.create_server(("127.0.0.1", int(port))) as listener,
    ):
        socket.send_fds(channel, [b"."], [listener.fileno()])
    os.execvp(command[0], command)
