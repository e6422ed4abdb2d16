"""A relay on loopback that refuses secure channels by another server's rules, in front of a real server."""

import asyncio
import contextlib
import struct
from urllib.parse import urlsplit

BAD_SECURITY_CHECKS_FAILED = 0x80130000


def milo(path, is_secure):
    """Eclipse Milo 0.6: no security at /discovery, and only there."""
    return is_secure != path.endswith("/discovery")


def secure_only(path, is_secure):
    """open62541 with secureOnly."""
    return is_secure


async def _message(reader):
    head = await reader.readexactly(8)
    return head + await reader.readexactly(int.from_bytes(head[4:], "little") - 8)


async def _relay(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        while data := await reader.read(65536):
            writer.write(data)


@contextlib.asynccontextmanager
async def gatekeeper(server, admits):
    """Yields its own address, with no path."""

    async def serve(reader, writer):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server.port)
        answers = asyncio.create_task(_relay(from_server, writer))
        with contextlib.closing(to_server), contextlib.suppress(asyncio.IncompleteReadError):
            hello = await _message(reader)
            to_server.write(hello)
            opening = await _message(reader)
            if admits(urlsplit(hello[32:].decode()).path, b"SecurityPolicy#None" not in opening):
                to_server.write(opening)
                await _relay(reader, to_server)
            else:
                writer.write(b"ERRF" + struct.pack("<IIi", 16, BAD_SECURITY_CHECKS_FAILED, -1))
        await answers

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as listener:
        yield f"opc.tcp://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
