"""The programs that are tried, and how the job for each is built."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness.server import ROOT

HERE = Path(__file__).parent
BUILD = ROOT / "build/ecosystem"
JAVA_8 = ROOT / "build/java8/bin"  # Hive runs on no later one, and all the others run on it too
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@dataclass
class JavaProgram:
    """`job` is a class in jobs/, and `profile` is in pom.xml, which takes `release` and `properties`.

    `tables` are made for a program that cannot make its own: their families, by the suffix of their name.
    `settings` go into hbase-site.xml beside the quorum, with the server's address in place of {address}.
    """

    job: str
    profile: str
    release: str
    properties: list[str] = field(default_factory=list)
    tables: dict[str, list[str]] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)

    def build(self, folder, server, log):
        """Returns the command that runs the job in `folder`."""
        jars = fetch_jars(self.profile, self.release, self.properties, log)
        javac = [JAVA_8 / "javac", *(f"-J{flag}" for flag in QUICK_START), "-Xlint:all,-path,-classfile", "-proc:none"]
        step([*javac, "-cp", jars, "-sourcepath", HERE, "-d", folder, HERE / f"jobs/{self.job}.java"], log)
        settings = {"hbase.zookeeper.quorum": "127.0.0.1", "hbase.zookeeper.property.clientPort": server.port}
        settings |= {name: value.format(address=server.address) for name, value in self.settings.items()}
        entries = (
            f"<property><name>{name}</name><value>{value}</value></property>" for name, value in settings.items()
        )
        (folder / "hbase-site.xml").write_text(f"<configuration>{''.join(entries)}</configuration>")
        return [
            JAVA_8 / "java",
            *QUICK_START,
            f"-Djava.io.tmpdir={folder}",
            "-cp",
            f"{folder}:{jars}",
            f"jobs.{self.job}",
        ]


@dataclass
class GoProgram:
    module: str
    tables: dict[str, list[str]] = field(default_factory=dict)

    def build(self, folder, _server, log):
        step(["go", "build", "-buildvcs=false", "-o", folder / "job"], log, cwd=HERE / self.module)
        return [folder / "job"]


def step(command, log, **options):
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=True, **options)


def fetch_jars(profile, release, properties, log):
    """Returns the class path of a profile of pom.xml."""
    listing, pom = BUILD / f"{profile}-{release}/classpath", HERE / "pom.xml"
    if not listing.exists() or listing.stat().st_mtime < pom.stat().st_mtime:
        listing.unlink(missing_ok=True)  # Maven does not touch a listing that stays the same
        settings = [f"release={release}", *properties, "includeScope=runtime", f"mdep.outputFile={listing}"]
        maven = ["mvn", "--batch-mode", "--quiet", "--file", pom, f"-P{profile}", "dependency:build-classpath"]
        step(
            [*maven, *(f"-D{entry}" for entry in settings)], log, env=os.environ | {"MAVEN_OPTS": " ".join(QUICK_START)}
        )
    return listing.read_text()


PROGRAMS = {
    "java-1.2": JavaProgram("Client1Job", "client", "1.2.6"),
    "java-1.7": JavaProgram("Client1Job", "client", "1.7.2"),
    "java-2.2": JavaProgram("Client2Job", "client", "2.2.7"),
    "java-2.5": JavaProgram("Client2Job", "client", "2.5.10"),
    "java-3.0": JavaProgram(
        "Client2Job", "client", "3.0.0-alpha-3", settings={"hbase.client.bootstrap.servers": "{address}"}
    ),
    "gohbase": GoProgram("gohbase"),
    "asynchbase": JavaProgram("AsynchbaseJob", "asynchbase", "1.8.2", tables={"": ["f"]}),
    "opentsdb": JavaProgram("OpenTsdbJob", "opentsdb", "2.4.1", tables={"": ["t"], "-uid": ["id", "name"]}),
    "janusgraph": JavaProgram("JanusGraphJob", "janusgraph", "1.1.0"),
    "hive-2": JavaProgram("HiveJob", "hive", "2.3.9", ["hadoop=2.7.2"]),
    "hive-3": JavaProgram("HiveJob", "hive", "3.1.3", ["hadoop=3.1.0"]),
    "spark": JavaProgram("SparkJob", "spark", "3.5.10", tables={"": ["f"]}),
    "flink": JavaProgram("FlinkJob", "flink", "1.19.1", tables={"": ["f"]}),
}
