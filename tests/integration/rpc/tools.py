"""Runs HBase's own tools against a rowgate that it starts: the real shell's scripts, RowCounter and Pig.

Usage: PYTHONPATH=tests python -m integration.rpc.tools [shell[:TEXT]] [rowcounter] [pig]

It takes some minutes, and downloads the tools' jars on first use. shell:TEXT runs the scripts with TEXT in their name.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.server import ROOT, Server, run

HBASE = [sys.executable, str(ROOT / "tests/harness/hbase/launcher.py")]
PIG_JARS = ROOT / "build/pig-jars"
OPENED = " ".join(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.net", "java.util.concurrent.atomic"))
QUICK_START = "-XX:TieredStopAtLevel=1 -Djruby.compile.mode=OFF"
ROWS, SPLIT_KEYS = 1000, ["250", "500", "750"]
PIG_SCRIPT = """
rows = LOAD 'hbase://source' USING org.apache.pig.backend.hadoop.hbase.HBaseStorage('f:n', '-loadKey true')
       AS (key:chararray, n:int);
doubled = FOREACH (FILTER rows BY n % 2 == 0) GENERATE key, n * 2;
STORE doubled INTO 'hbase://target' USING org.apache.pig.backend.hadoop.hbase.HBaseStorage('f:n');
"""


def environment(server):
    """The script's instance is only a folder of settings here, in which ZooKeeper's port is rowgate's."""
    return os.environ | {
        "HBASE_BASE_PORT": "19800",
        "HBASE_SITE": f"hbase.zookeeper.property.clientPort={server.port}",
        "JDK_JAVA_OPTIONS": f"{QUICK_START} {OPENED}",
        "CLASSPATH": f"{PIG_JARS}/*",
    }


def java(server, *args):
    options = {"env": environment(server), "cwd": server.data.parent, "capture_output": True, "text": True}
    result = subprocess.run([*HBASE, "java", *args], check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def shell(server, only=""):
    folder = ROOT / "tests/integration/shell"
    command = [sys.executable, folder / "check.py", "-k", only, "--shell", shlex.join([*HBASE, "shell"])]
    subprocess.run(command, env=environment(server), check=True)


def rowcounter(server):
    logging = server.data.parent / "log4j.properties"
    logging.write_text(
        "log4j.rootLogger=INFO,c\nlog4j.appender.c=org.apache.log4j.ConsoleAppender\n"
        "log4j.appender.c.layout=org.apache.log4j.SimpleLayout\n"
    )
    tool = "org.apache.hadoop.hbase.mapreduce.RowCounter"
    log = java(server, f"-Dlog4j.configuration=file:{logging}", tool, f"--expectedCount={ROWS}", "source")
    tasks = len(re.findall(r"Starting task: \w+_m_", log))
    assert (f"ROWS={ROWS}\n" in log, tasks) == (True, len(SPLIT_KEYS) + 1), log
    print(f"RowCounter counted {ROWS} rows in {tasks} tasks")


def pig(server):
    if not PIG_JARS.exists():
        goal = ["dependency:copy-dependencies", "-DexcludeTransitive", f"-DoutputDirectory={PIG_JARS}"]
        subprocess.run(["mvn", "-B", "-q", "-f", Path(__file__).with_name("pig.pom.xml"), *goal], check=True)
    java(server, "org.apache.pig.Main", "-x", "local", "-e", PIG_SCRIPT)
    client = server.client(1)
    rows = client.scannerGetList(client.scannerOpen("target", "", []), ROWS)
    stored = {int(row["row"]): int(row["columns"][b"f:n"]["value"]) for row in rows}
    assert stored == {n: n * 2 for n in range(0, ROWS, 2)}, stored
    print(f"Pig loaded {ROWS} rows, and stored {len(stored)}")


def main(names):
    tools = {tool.__name__: tool for tool in (rowcounter, pig, shell)}
    with tempfile.TemporaryDirectory() as folder, Server(f"{folder}/data") as server:
        script = f"""
            create 'source', 'f', SPLITS => {SPLIT_KEYS}
            create 'target', 'f'
            {ROWS}.times {{ |n| put 'source', '%03d' % n, 'f:n', n }}
        """
        assert run("shell", "-n", "--server", server.address, input=script).returncode == 0
        for name in names or tools:
            tool, *arguments = name.split(":")
            tools[tool](server, *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
