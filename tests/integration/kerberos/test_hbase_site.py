"""--hbase-site reads the file as Hadoop does."""

import pytest

from harness.server import run

QUORUM, PORT = "hbase.zookeeper.quorum", "hbase.zookeeper.property.clientPort"


def prop(name, value, more=""):
    return f"<property><name>{name}</name><value>{value}</value>{more}</property>"


def site(*parts):
    return f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{"".join(parts)}</configuration>'


USUAL = site(prop(QUORUM, "127.0.0.1"), prop(PORT, "{port}"))
GOOD = {
    "usual": USUAL,
    "windows": f'\ufeff<?xml version="1.0"?>\r\n<?xml-stylesheet href="configuration.xsl"?>\r\n{USUAL}\r\n',
    "spaces": site(prop(f"\n {QUORUM}\n", "\n 127.0.0.1 ,\n localhost:{port},\n"), prop(PORT, " {port} ")),
    "comment": site(prop(QUORUM, "127.0.0.1:{port}"), f"<!-- {prop(QUORUM, '?')} -->"),
    "last wins": site(prop(QUORUM, "?"), prop(QUORUM, "<![CDATA[127.0.0.1:{port}]]>")),
    "final": site(prop(QUORUM, "127.0.0.1:{port}", "<final>true</final>"), prop(QUORUM, "?")),
    "attributes": site(f'<property name="{QUORUM}" value="127.0.0.1:{{port}}"/>'),
    "variables": site(prop(QUORUM, "${a}:${env.P}"), prop("a", "${env.NONE:-127.0.0.1}"), prop("other", "${none}")),
    "include": site('<xi:include href="usual.xml"/>'),
    "masters": site(prop("hbase.masters", "127.0.0.1"), prop("hbase.master.port", "{port}")),
    "registry": site(
        prop(QUORUM, "?"),
        prop("hbase.client.registry.impl", "org.apache.hadoop.hbase.client.RpcConnectionRegistry"),
        prop("hbase.client.bootstrap.servers", "127.0.0.1:{port}"),
    ),
}
BAD = {
    "Line 1 cannot be read as XML": "",
    "Line 2 cannot be read as XML": "<configuration>\n<property></configuration>",
    "root element": "<project/>",
    "missing.xml": site('<xi:include href="missing.xml"/>'),
    "has no hbase.zookeeper.quorum": site(prop(QUORUM, "")),
    "is '${hbase.zookeeper.quorum}', but takes only variables": site(prop(QUORUM, f"${{{QUORUM}}}")),
    "is 'ldap', but takes simple or kerberos": site(prop("hbase.security.authentication", "ldap")),
    "is 'yes', but takes true or false": site(prop("hbase.client.netty.tls.enabled", "yes")),
    "is 'secret', but takes authentication": site(
        prop("hbase.security.authentication", "KERBEROS"), prop("hbase.rpc.protection", "secret")
    ),
}


@pytest.mark.parametrize(("form", "encoding"), [*((form, "utf-8") for form in GOOD), ("usual", "utf-16")])
def test_the_cluster_is_found(server, table, tmp_path, form, encoding):
    folder = tmp_path / "my conf"
    folder.mkdir()
    for name, text in (("usual.xml", USUAL), ("site.xml", GOOD[form])):
        (folder / name).write_text(text.replace("{port}", str(server.port)), encoding)
    result = run("shell", "--hbase-site", folder / "site.xml", "-c", "list", env={"P": str(server.port)})
    assert table in result.stdout, result.stderr


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_the_cause(tmp_path, cause):
    (tmp_path / "site.xml").write_text(BAD[cause])
    result = run("serve", "--port", 0, "--hbase-site", tmp_path / "site.xml")
    assert (result.returncode, "site.xml: " in result.stderr, cause in result.stderr) == (2, True, True), result.stderr
