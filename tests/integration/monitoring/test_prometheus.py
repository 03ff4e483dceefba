"""The metrics for on-call, and the alert rules, dashboard and recipe that rely on them."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from cryptography import x509

from harness import raw
from harness.server import ROOT, paused, wait_until
from integration.access.logins import HttpClient, basic, write_users
from integration.tls.certificates import make

SHIPPED = ROOT / "server/packaging/monitoring"
ALERTS = (SHIPPED / "alerts.yml").read_text()
DASHBOARD = (SHIPPED / "grafana-dashboard.json").read_text()
MANUAL = (ROOT / "docs/monitoring.md").read_text()

# For each alert: when to look, and each series with values that make it fire and values that must not.
CASES = {
    "Down": ("5m", {"up": ("0x9", "1 1 1 1 1 0")}),
    "FaultyRegions": ("5m", {"rowgate_faulty_regions": ("1x9", "0x9")}),
    "DiskLow": ("9m", {"rowgate_disk_free_bytes": ("1e9x9", "2e9x9")}),
    "DiskFilling": ("50m", {"rowgate_disk_free_bytes": ("2e11-1e9x60", "2e11-1e8x60")}),
    "Errors": ("15m", {"rowgate_calls_total": ("0+100x20",) * 2, "rowgate_call_errors_total": ("0+6x20", "0+4x20")}),
    "SlowCalls": (
        "15m",
        {
            'rowgate_call_duration_seconds_bucket{le="1"}': ("0+980x20", "0+995x20"),
            'rowgate_call_duration_seconds_bucket{le="2.5"}': ("0+1000x20",) * 2,
            'rowgate_call_duration_seconds_bucket{le="+Inf"}': ("0+1000x20",) * 2,
        },
    ),
    "WriteStalls": ("15m", {"rowgate_write_stall_seconds_total": ("0+10x20", "0+1x20")}),
    "CompactionBacklog": ("65m", {"rowgate_compactions_pending": ("50x70", "50x30 0 50x40")}),
    "WalBacklog": (
        "20m",
        {"rowgate_memory_budget_bytes": ("5e8x20",) * 2, "rowgate_wal_backlog_bytes": ("2e9x20", "5e8x20")},
    ),
    "StandbyLag": ("9m", {"rowgate_standby_lag_seconds": ("90x9", "90x5 1x4")}),
    "FollowerLag": (
        "15m",
        {
            'rowgate_follower_lag_seconds{follower="kafka"}': ("400x20", "200x20"),
            'rowgate_follower_lag_seconds{follower="archive-1"}': ("94000x20", "86400x20"),
        },
    ),
    "FollowerExpired": ("1m", {"rowgate_follower_expired": ("1x9", "0x9")}),
    "ConnectionsRefused": ("9m", {"rowgate_connections_refused_total": ("0+1x9", "7x9")}),
    "LoginFailures": ("10m", {"rowgate_login_failures_total": ("0+3x10", "90+1x10")}),
    "CertificateExpiring": ("1m", {"rowgate_certificate_expiry_timestamp_seconds": ("1e6x9", "2e6x9")}),
}


def promtool(*args):
    result = subprocess.run(["promtool", *args], text=True, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr


def rule_test(alert, when, series):
    def labelled(name, instance):
        metric, _, labels = name.rstrip("}").partition("{")
        return f'{metric}{{job="rowgate",instance="{instance}",{labels}}}'

    inputs = [
        {"series": labelled(name, instance), "values": values}
        for name, pair in series.items()
        for instance, values in zip(("bad", "good"), pair, strict=True)
    ]
    firing = f'count by (instance) (ALERTS{{alertname="Rowgate{alert}",alertstate="firing"}})'
    count = len(series) if alert == "FollowerLag" else 1
    expected = {"expr": firing, "eval_time": when, "exp_samples": [{"labels": '{instance="bad"}', "value": count}]}
    return {"interval": "1m", "input_series": inputs, "promql_expr_test": [expected]}


@pytest.mark.unsanitized
def test_each_alert_fires_for_its_cause_alone(tmp_path):
    assert list(CASES) == re.findall(r"alert: Rowgate(\w+)", ALERTS) == re.findall(r"^\| `Rowgate(\w+)`", MANUAL, re.M)
    tests = [rule_test(alert, *case) for alert, case in CASES.items()]
    (tmp_path / "tests.yml").write_text(json.dumps({"rule_files": [str(SHIPPED / "alerts.yml")], "tests": tests}))
    promtool("test", "rules", tmp_path / "tests.yml")


@pytest.mark.unsanitized
def test_the_dashboard_and_the_alerts_ask_for_what_the_server_has(start_server, tmp_path):
    server = start_server(*make(tmp_path, "server").flags())
    server.client().createTable("t", [{"name": "f"}])
    names = raw.metrics(start_server("--follow", server.address)) | raw.metrics(server)
    labels_of = {name.partition("{")[0]: set(re.findall(r'(\w+)="', name)) for name in names}
    assert set(re.findall(r"rowgate_\w+", DASHBOARD + ALERTS)) <= labels_of.keys()

    targets = [target for panel in json.loads(DASHBOARD)["panels"] for target in panel["targets"]]
    assert len(targets) > 10
    for target in targets:
        [metric] = re.findall(r"rowgate_\w+", target["expr"])
        named = re.findall(r"by \((.*?)\)", target["expr"]) + re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))
        assert set(re.findall(r"\w+", " ".join(named))) <= labels_of[metric] | {"instance"}, target
    queries = [target["expr"].replace("$__rate_interval", "1m") for target in targets]
    rules = [{"record": f"panel:{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")


@pytest.mark.unsanitized
def test_the_recipe_for_scraping_by_host_name_works(start_server, tmp_path):
    command, config = re.search(r"\nrowgate serve (.*?)\n```\n\n```yaml\n(.*?)```", MANUAL, re.S).groups()
    flags = dict(zip(*[iter(shlex.split(command))] * 2, strict=True))
    setting = dict(re.findall(r'(\w+): \[?"?([^]"\n]+)', config))
    write_users(tmp_path / "users", {f"user {setting['username']}": "read=*"})
    server = start_server("--auth", tmp_path / "users", "--allow-host", flags["--allow-host"])
    with HttpClient(server, setting["username"]) as prometheus:
        assert "rowgate_build_info" in prometheus("GET", setting["metrics_path"], Host=setting["targets"]).text

    shutil.copy(SHIPPED / "alerts.yml", tmp_path)
    (tmp_path / "rowgate-password").touch()
    (tmp_path / "prometheus.yml").write_text(re.sub(r"/usr/share/rowgate/monitoring/|/etc/prometheus/", "", config))
    promtool("check", "config", tmp_path / "prometheus.yml")


def test_the_rows_of_a_table_are_counted_across_splits_and_compactions(start_server):
    server = start_server()
    client, admin = server.client(), server.client("Admin")
    client.createTable("t", [{"name": "f"}])

    def counts():
        figures = raw.metrics(server)
        return [figures[f'rowgate_table_rows_{verb}_total{{table="t"}}'] for verb in ("read", "written")]

    for row in "abz":
        client.mutateRow("t", row, [{"column": "f:q", "value": bytes(1000)}])
    assert raw.metrics(server)["rowgate_wal_backlog_bytes"] > 3000
    assert counts() == [0, 3]
    client.getRow("t", "a")
    admin.splitRegion("t", None, "m")
    client.getRow("t", "z")
    client.majorCompact("t")
    wait_until(lambda: raw.metrics(server)["rowgate_compactions_pending"] == 0)
    assert counts() == [2, 3]
    assert raw.metrics(server)["rowgate_disk_free_bytes"] == pytest.approx(shutil.disk_usage(server.data).free, rel=0.5)


def test_lag_is_reported_on_both_sides(start_server):
    primary = start_server()
    client = primary.client()
    client.createTable("t", [{"name": "f"}])
    assert not [name for name in raw.metrics(primary) if "follower" in name or "standby" in name]
    standby = start_server("--follow", primary.address)

    def follower(metric):
        [value] = (value for name, value in raw.metrics(primary).items() if f"_{metric}{{follower=" in name)
        return value

    with paused(standby.process):
        client.mutateRow("t", "r", [{"column": "f:q", "value": bytes(5000)}])
        wait_until(lambda: follower("lag_seconds") > 0.2)
        assert follower("lag_bytes") > 5000
        assert follower("expired") == 0
    wait_until(lambda: follower("lag_bytes") == follower("lag_seconds") == 0)
    wait_until(lambda: raw.metrics(standby)["rowgate_standby_lag_seconds"] < 0.5)
    assert raw.metrics(standby)["rowgate_standby_lag_bytes"] == 0
    primary.stop()
    wait_until(lambda: raw.metrics(standby)["rowgate_standby_lag_seconds"] > 1)


def test_failed_logins_and_the_certificate_are_reported(start_server, tmp_path):
    identity = make(tmp_path, "server")
    server = start_server("--auth", write_users(tmp_path / "users", {"user ada": ""}), *identity.flags())
    with HttpClient(server) as web:
        for login in {}, {"Authorization": basic("ada", "wrong")}, {"Authorization": "Basic ***"}:
            assert web("GET", "/-/metrics", **login).status == 401
        text = web("GET", "/-/metrics", Authorization=basic("ada")).text
    expiry = x509.load_pem_x509_certificate(identity.cert.read_bytes()).not_valid_after_utc.timestamp()
    assert "\nrowgate_login_failures_total 2\n" in text
    assert f"\nrowgate_certificate_expiry_timestamp_seconds {expiry:.0f}\n" in text
