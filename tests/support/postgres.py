"""A real PostgreSQL on loopback, to play the lab's LIMS. `python -m tests.support.postgres` installs it."""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.servers import HOME, Server, unpack

UNPACKED = HOME / "postgresql"
# The server, and those of its libraries that a bare Debian lacks.
PACKAGES = ["postgresql-15", "libpq5", "libicu72", "libxml2", "libldap-2.5-0", "libsasl2-2"]
PASSWORD = "p@ss:w/ord%40 ü"


def _programs(root):
    return max((path.parent for path in root.glob("usr/lib/postgresql/*/bin/initdb")), default=None)


def install():
    """The root folder of the machine's PostgreSQL, or else of Debian's packages, which it unpacks."""
    if _programs(Path("/")):
        return Path("/")
    HOME.mkdir(exist_ok=True)
    with open(HOME / "install.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _programs(UNPACKED):
            unpack(PACKAGES, UNPACKED)
    return UNPACKED


class PostgreSQL(Server):
    """`url` logs in as `lab`, who has the password `PASSWORD` and may do anything."""

    def __init__(self):
        # PostgreSQL refuses to run as root, and another user may not reach the checkout or pytest's folders.
        self._scratch = tempfile.TemporaryDirectory(prefix="softsensor-postgres-")
        os.chmod(self._scratch.name, 0o755)
        super().__init__(self._scratch.name)
        root = install()
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.process_options["user"] = "nobody"
        if root == UNPACKED:
            root = shutil.copytree(root, self.folder / "programs", symlinks=True)
            libraries = os.pathsep.join(map(str, root.glob("usr/lib/*-linux-gnu")))
            self.process_options["env"] = os.environ | {"LD_LIBRARY_PATH": libraries}
        self._programs = _programs(root)
        (self.folder / "password").write_text(PASSWORD, encoding="utf-8")
        options = ["-U", "lab", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync"]
        initdb = [self._programs / "initdb", *options, "data"]
        subprocess.run(initdb, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self.process_options)

    @property
    def url(self):
        return f"postgresql://lab@127.0.0.1:{self.port}/postgres"

    def table(self, query, **changes):
        """The config's table `assay_sql`."""
        return {"url": self.url, "password_file": str(self.folder / "password"), "query": query} | changes

    def execute(self, statement, *parameters):
        with psycopg.connect(self.url, password=PASSWORD, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def stop(self):
        self._end(signal.SIGINT)

    def kill(self):
        self._end(signal.SIGQUIT)  # unlike SIGKILL, it takes the server's other processes with it

    def __exit__(self, *_):
        self.kill()
        self._scratch.cleanup()

    def _answers(self):
        try:
            return self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False

    def _command(self):
        settings = ["-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "jit=off", "-c", "timezone=UTC"]
        return [self._programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), *settings]


if __name__ == "__main__":
    install()
