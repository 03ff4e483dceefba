"""MIT's KDC for one realm on a free loopback port, with all its files in one folder. It asks no DNS."""

import itertools
import os
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

from harness.server import free_port, wait_until

REALM = "ROWGATE.TEST"
CLIENT_SETTINGS = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_uri_lookup = false
dns_canonicalize_hostname = false
rdns = false
qualify_shortname = ""
udp_preference_limit = 1
{more}
[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
}}
"""
KDC_SETTINGS = """
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
[realms]
{realm} = {{
  database_name = {folder}/database
  key_stash_file = {folder}/stash
  max_renewable_life = 1d
  default_principal_flags = +preauth
}}
[logging]
default = FILE:{folder}/log
"""


class Kdc:
    """Programs find it through `env`, which names a ticket cache that does not exist."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.port = free_port()
        self._numbers = itertools.count()
        (self.folder / "kdc.conf").write_text(KDC_SETTINGS.format(realm=REALM, port=self.port, folder=self.folder))
        self.env = self.settings() | {
            "KRB5_KDC_PROFILE": str(self.folder / "kdc.conf"),
            "KRB5RCACHEDIR": str(self.folder),
            "KRB5CCNAME": f"FILE:{self.folder}/no-cache",
            "KRB5_CLIENT_KTNAME": f"FILE:{self.folder}/no-keytab",
        }

    def __enter__(self):
        self._run("kdb5_util", "create", "-s", "-P", "only for tests")
        command = ["setpriv", "--pdeathsig", "KILL", "krb5kdc", "-n"]
        self._process = subprocess.Popen(command, env=self._environment(), stderr=subprocess.DEVNULL)
        log = self.folder / "log"
        wait_until(lambda: log.exists() and "commencing operation" in log.read_text())
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def settings(self, more="", port=None):
        """The variable that names a new krb5.conf, with `more` among its defaults."""
        path = self._new_path("conf")
        path.write_text(CLIENT_SETTINGS.format(realm=REALM, port=port or self.port, more=more))
        return {"KRB5_CONFIG": str(path)}

    def keytab(self, *names, life="1h"):
        """Makes these principals, or gives them new keys. Their tickets last for `life`."""
        path = self._new_path("keytab")
        script = "".join(f"addprinc -randkey -maxlife {life} {name}\nktadd -k {path} {name}\n" for name in names)
        self._run("kadmin.local", input=script)
        return path

    def kinit(self, name, *flags):
        """Makes the principal `name`, and returns an `env` whose cache holds its ticket."""
        env = self.env | {"KRB5CCNAME": f"FILE:{self._new_path('cache')}"}
        self._run("kinit", "-c", env["KRB5CCNAME"], "-k", "-t", self.keytab(name), *flags, name)
        return env

    def java_options(self, hadoop_settings=None):
        """Those with which HBase's programs use this realm. They also find a core-site.xml with these settings."""
        folder = self._new_path("hadoop")
        folder.mkdir()
        write_site(folder / "core-site.xml", {"hadoop.security.authentication": "kerberos"} | (hadoop_settings or {}))
        opened = "--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED"
        return f"{opened} -Xbootclasspath/a:{folder} -Djava.security.krb5.conf={self.env['KRB5_CONFIG']}"

    def _new_path(self, suffix):
        return self.folder / f"{next(self._numbers)}.{suffix}"

    def _environment(self):
        return os.environ | self.env | {"PATH": f"{os.environ['PATH']}:/usr/sbin"}

    def _run(self, *command, **options):
        result = subprocess.run(command, env=self._environment(), capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stderr


def write_site(path, settings):
    """Writes a settings file of Hadoop's, such as hbase-site.xml."""
    properties = "".join(
        f"  <property>\n    <name>{name}</name>\n    <value>{escape(str(value))}</value>\n  </property>\n"
        for name, value in settings.items()
    )
    path.write_text(f'<?xml version="1.0"?>\n<configuration>\n{properties}</configuration>\n')
    return path


def kerberos_site(zookeeper_port, protection="privacy"):
    """What a client's hbase-site.xml says of a cluster that requires Kerberos."""
    return {
        "hbase.zookeeper.quorum": "127.0.0.1",
        "hbase.zookeeper.property.clientPort": zookeeper_port,
        "hbase.security.authentication": "kerberos",
        "hbase.master.kerberos.principal": f"hbase/_HOST@{REALM}",
        "hbase.regionserver.kerberos.principal": f"hbase/_HOST@{REALM}",
        "hbase.rpc.protection": protection,
    }
