#!/usr/bin/env python3
"""Run a real Apache HBase 2.6.1 on loopback, to compare answers and speed against.

    launcher.py up [SERVICE...]    start the store and gateways (thrift1 thrift2 rest; default: all)
    launcher.py down               stop what `up` started; the data stays
    launcher.py wipe               stop, and delete the data
    launcher.py fetch              only download the server's jars, which the other commands do when they must
    launcher.py shell [ARG...]     HBase's own shell, release 2.4.17 (`shell -n` reads commands from standard input)
    launcher.py java MAIN [ARG...] run a class or a .java file with HBase's jars and this instance's settings

HBASE_BASE_PORT (default 19000) names the instance and sets its ports: Thrift 1 at +1,
Thrift 2 at +2, REST at +3, ZooKeeper at +4, master RPC at +5, region server RPC at +6.
HBASE_SITE adds settings ("key=value key=value"); THRIFT_FLAGS adds gateway flags ("-f -c").
Needs Java 17 and Maven. Jars, data, logs and pid files go to ~/.cache/reference-hbase;
HBASE_FOLDER names another place for all but the jars.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from xml.sax.saxutils import escape

BASE = int(os.environ.get("HBASE_BASE_PORT", "19000"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "reference-hbase"
HOME = Path(os.environ.get("HBASE_FOLDER", CACHE / str(BASE)))
THRIFT_FLAGS = os.environ.get("THRIFT_FLAGS", "").split()

# service -> (main class, port, arguments)
SERVICES = {
    "store": ("master.HMaster", BASE + 6, []),
    "thrift1": ("thrift.ThriftServer", BASE + 1, ["-p", str(BASE + 1), *THRIFT_FLAGS]),
    "thrift2": ("thrift2.ThriftServer", BASE + 2, ["-p", str(BASE + 2), *THRIFT_FLAGS]),
    "rest": ("rest.RESTServer", BASE + 3, ["-p", str(BASE + 3)]),
}
SETTINGS = {
    "hbase.tmp.dir": HOME / "data",
    "hbase.unsafe.stream.capability.enforce": "false",
    "hbase.wal.provider": "filesystem",
    "hbase.master.hostname": "localhost",
    "hbase.unsafe.regionserver.hostname": "localhost",
    "hbase.zookeeper.quorum": "127.0.0.1",
    "hbase.zookeeper.property.clientPortAddress": "127.0.0.1",
    "hbase.master.ipc.address": "127.0.0.1",
    "hbase.regionserver.ipc.address": "127.0.0.1",
    "hbase.regionserver.thrift.ipaddress": "127.0.0.1",
    "hbase.rest.host": "127.0.0.1",
    "hbase.zookeeper.property.clientPort": BASE + 4,
    "hbase.master.port": BASE + 5,
    "hbase.regionserver.port": BASE + 6,
    **{f"hbase.{ui}.info.port": -1 for ui in ("master", "regionserver", "thrift", "rest")},
    **dict(pair.split("=", 1) for pair in os.environ.get("HBASE_SITE", "").split()),
}
LOGGING = """log4j.rootLogger=WARN,c
log4j.appender.c=org.apache.log4j.ConsoleAppender
log4j.appender.c.target=System.err
log4j.appender.c.layout=org.apache.log4j.PatternLayout
log4j.appender.c.layout.ConversionPattern=%d %p %c{1}: %m%n
"""
OPENED_PACKAGES = [
    "java.io",
    "java.lang",
    "java.lang.reflect",
    "java.nio",
    "java.util",
    "java.util.concurrent",
    "jdk.internal.misc",
    "jdk.internal.ref",
    "sun.nio.ch",
]


def jars(part: str) -> Path:
    """The folder with the jars of `part` (server or shell), downloaded on first use."""
    folder = CACHE / f"{part}-jars"
    if not folder.exists():
        staging = CACHE / f"{part}-staging"
        staging.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(__file__).with_name(f"{part}.pom.xml"), staging / "pom.xml")
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        subprocess.run(["mvn", "-B", "-q", *goal], cwd=staging, check=True)
        # Hadoop 2's servlet and Jersey jars shadow the ones that the gateways need.
        for pattern in ("servlet-api-2.5.jar", "jersey-*-1.9.jar"):
            for jar in (staging / "jars").glob(pattern):
                jar.unlink()
        (staging / "jars").rename(folder)
    return folder


def configure() -> None:
    (HOME / "conf").mkdir(parents=True, exist_ok=True)
    properties = "".join(
        f"<property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in SETTINGS.items()
    )
    (HOME / "conf/hbase-site.xml").write_text(f"<configuration>\n{properties}</configuration>\n")
    (HOME / "conf/log4j.properties").write_text(LOGGING)


def java(*args: str, part: str = "server") -> list[str]:
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
    netty = "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true"
    jruby = jars(part).glob("jruby-complete-*.jar")  # first, as it needs its own copy of joni
    entries = [f"{HOME}/conf", *map(str, jruby), f"{jars(part)}/*", os.environ.get("CLASSPATH")]
    path = ":".join(filter(None, entries))
    return ["java", "-XX:+UseG1GC", netty, *opens, "-cp", path, *args]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def up(gateways: list[str]) -> None:
    wanted = ["store", *(gateways or ["thrift1", "thrift2", "rest"])]
    for name in wanted:
        main, port, args = SERVICES[name]
        if is_listening(port):
            continue
        with (HOME / f"{name}.log").open("w") as log:
            command = java(f"org.apache.hadoop.hbase.{main}", *args, "start")
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        (HOME / f"{name}.pid").write_text(str(process.pid))
    deadline = time.monotonic() + 180
    for name in wanted:
        while not is_listening(SERVICES[name][1]):
            if time.monotonic() > deadline:
                sys.exit(f"{name} did not start; see {HOME / name}.log")
            time.sleep(0.2)
        print(f"{name} 127.0.0.1:{SERVICES[name][1]} pid {(HOME / f'{name}.pid').read_text()}")


def is_ours(pid: int) -> bool:
    try:
        return f"{HOME}/conf".encode() in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return False


def down(how: signal.Signals) -> None:
    for pid_file in HOME.glob("*.pid"):
        pid = int(pid_file.read_text())
        deadline = time.monotonic() + 60
        while is_ours(pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how if time.monotonic() < deadline else signal.SIGKILL)
            time.sleep(0.2)
        pid_file.unlink()


def main() -> None:
    match sys.argv[1:]:
        case ["up", *gateways]:
            configure()
            up(gateways)
        case ["down"]:
            down(signal.SIGTERM)
        case ["wipe"]:
            down(signal.SIGKILL)
            shutil.rmtree(HOME, ignore_errors=True)
        case ["fetch"]:
            jars("server")
        case ["shell", *args]:
            configure()
            os.execvp("java", java("org.jruby.JarBootstrapMain", *args, part="shell"))
        case ["java", *args]:
            configure()
            os.execvp("java", java(*args))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
