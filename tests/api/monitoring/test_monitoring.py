"""The chart's dashboard and alerts, against what the binaries export and against Prometheus."""

import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from tests.harness import eventually, free_port
from tests.harness.chart import CHART, helm
from tests.harness.process import spawn
from tests.harness.programs import debian

ALERTS = CHART / "monitoring" / "alerts.yaml"
DASHBOARD = CHART / "monitoring" / "dashboard.json"
OPERATOR_JOB, GATEWAY_JOB = "rayway-metrics", "rayway-gateway-metrics"
ON = {"enabled": True}

SELECTOR = re.compile(r"(\w+)\{([^{}]*)\}")
MATCHER = re.compile(r'(\w+)(=~?)"([^"]*)"')
GROUPING = re.compile(r"\bby \(([^)]*)\)")
PLACEHOLDER = re.compile(r"\{\{ ?(?:\$labels\.)?(\w+) ?\}\}")

needs_prometheus = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("mmdebstrap"),
    reason="unpacking Debian's Prometheus takes root and `lab/lab install`",
)


def rules(groups=None):
    groups = yaml.safe_load(ALERTS.read_text())["groups"] if groups is None else groups
    return {rule["alert"]: rule for group in groups for rule in group["rules"]}


def panel_queries(dashboard=None):
    """Each query, with Grafana's variables filled in, and its legend."""
    for panel in json.loads(dashboard or DASHBOARD.read_text())["panels"]:
        for target in panel.get("targets", []):
            query = target["expr"].replace("$namespace", ".+").replace("$__rate_interval", "1m")
            yield query, target.get("legendFormat", "")


def scrape(server, job):
    """Each series with the labels that the chart's ServiceMonitor would give it."""
    for series in server.metrics():
        own = {label: value for label, _, value in MATCHER.findall(series)}
        yield series.partition("{")[0], {"job": job, "namespace": "rayway", **own}


def labels_found(query, scraped):
    """The labels that every selector of the query finds. Each must find a series."""
    selectors = SELECTOR.findall(query)
    assert selectors, query
    rest = re.sub(r"\w+ ?\(", "(", GROUPING.sub("", SELECTOR.sub("", query)))
    assert "_" not in rest, f"a metric of {query} is not limited to a job"
    found = []
    for metric, text in selectors:
        matchers = MATCHER.findall(text)
        assert len(matchers) == text.count('"') / 2, f"{text} has a matcher that is not checked"
        matching = [
            set(labels)
            for name, labels in scraped
            if name == metric
            and all(re.fullmatch(value, labels.get(label, "")) for label, _, value in matchers)
        ]
        assert matching, f"nothing exports {metric}{{{text}}}"
        found += matching
    return set.intersection(*found)


def test_every_metric_label_and_value_in_use_is_exported(busy_operator, busy_gateway):
    scraped = [*scrape(busy_operator, OPERATOR_JOB), *scrape(busy_gateway, GATEWAY_JOB)]
    alerts = [(rule["expr"], str(rule["annotations"])) for rule in rules().values()]
    for query, text in [*panel_queries(), *alerts]:
        grouped = set(re.findall(r"\w+", " ".join(GROUPING.findall(query))))
        found = labels_found(query, scraped)
        assert grouped <= found, query
        assert set(PLACEHOLDER.findall(text)) <= (grouped or found), text

    _, variable = json.loads(DASHBOARD.read_text())["templating"]["list"]
    selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
    assert label in labels_found(selector, scraped)


def render(release="rayway", metrics=None, **values):
    metrics = {"serviceMonitor": ON, "prometheusRule": ON, "dashboard": ON, **(metrics or {})}
    values = {"installCRDs": False, "gateway": ON, "metrics": metrics, **values}
    text = helm("template", release, CHART, "--namespace=ops", values=values).stdout
    objects = {}
    for item in filter(None, yaml.safe_load_all(text)):
        objects.setdefault(item["kind"], []).append(item)
    return objects


def rendered_rules(**values):
    return rules(render(**values)["PrometheusRule"][0]["spec"]["groups"])


@pytest.mark.parametrize("release", ["rayway", "blue", "a" * 53])
def test_the_chart_selects_its_own_services_and_namespace(release):
    objects = render(release)
    [config] = objects["ConfigMap"]
    [dashboard] = config["data"].values()
    alerts = rules(objects["PrometheusRule"][0]["spec"]["groups"])
    assert alerts.keys() == rules().keys()
    queries = [query for query, _ in panel_queries(dashboard)]
    matchers = MATCHER.findall(" ".join(queries + [rule["expr"] for rule in alerts.values()]))
    services = {s["metadata"]["name"] for s in objects["Service"] if "clusterIP" in s["spec"]}
    assert {value for label, _, value in matchers if label == "job"} == services
    assert {value for label, _, value in matchers if label == "namespace"} == {"ops", ".+"}
    assert config["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert len(json.loads(dashboard)["uid"]) <= 40


def test_the_chart_leaves_out_the_alerts_of_absent_parts_and_those_named():
    of_gateway = {name for name in rules() if name.startswith("RaywayGateway")}
    assert rendered_rules(operator={"enabled": False}).keys() == of_gateway
    assert rendered_rules(gateway={"enabled": False}).keys() == rules().keys() - of_gateway
    without = {"prometheusRule": {**ON, "disabled": ["RayJobNotStarting"]}}
    assert rendered_rules(metrics=without).keys() == rules().keys() - {"RayJobNotStarting"}
    with pytest.raises(AssertionError, match="names Misspelt, which is none of RaywayNoLeader"):
        render(metrics={"prometheusRule": {**ON, "disabled": ["Misspelt"]}})


def promtool_test(case):
    def series(text):
        for word, job in [("OPERATOR", OPERATOR_JOB), ("GATEWAY", GATEWAY_JOB)]:
            text = text.replace(word, f'job="{job}",namespace="rayway"')
        return text

    rule = rules()[case["alert"]]

    def expected(labels):
        texts = {
            key: PLACEHOLDER.sub(lambda match: labels[match[1]], text)
            for key, text in rule["annotations"].items()
        }
        return {"exp_labels": labels | rule["labels"], "exp_annotations": texts}

    alerts = list(map(expected, case["firing"]))
    return {
        "name": f"{case['alert']}: {case['name']}",
        "interval": "1m",
        "input_series": [{"series": series(s), "values": v} for s, v in case["series"].items()],
        "alert_rule_test": [{"eval_time": "35m", "alertname": case["alert"], "exp_alerts": alerts}],
    }


@pytest.mark.full
@needs_prometheus
def test_each_alert_fires_when_it_should(tmp_path):
    # All scalars as text: "0x35" is promtool's notation for a run of zeros.
    cases = yaml.load(Path(__file__).with_name("alert_cases.yaml").read_text(), yaml.BaseLoader)
    assert {case["alert"] for case in cases if case["firing"]} == rules().keys()
    tests = {"rule_files": [str(ALERTS)], "tests": list(map(promtool_test, cases))}
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump(tests))
    promtool = debian("bin/promtool")
    subprocess.run([*promtool, "check", "rules", "--lint-fatal", ALERTS], check=True, timeout=60)
    subprocess.run([*promtool, "test", "rules", tmp_path / "tests.yaml"], check=True, timeout=60)


@contextlib.contextmanager
def prometheus(folder, servers):
    """Scrapes each job's server. Yields a function that gives the series of a query."""
    jobs = [
        {
            "job_name": job,
            "honor_labels": True,
            "static_configs": [
                {"targets": [it.metrics_address], "labels": {"namespace": "rayway"}}
            ],
        }
        for job, it in servers.items()
    ]
    config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": jobs}
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"

    def ask(query):
        with contextlib.closing(http.client.HTTPConnection(address, timeout=10)) as connection:
            try:
                connection.request("GET", "/api/v1/query?" + urlencode({"query": query}))
            except ConnectionRefusedError:
                return []
            reply = connection.getresponse()
            body = reply.read()
        assert reply.status == 200, body
        return json.loads(body)["data"]["result"]

    flags = [f"--config.file={folder}/prometheus.yaml", f"--storage.tsdb.path={folder}/data"]
    command = [*debian("bin/prometheus"), *flags, f"--web.listen-address={address}"]
    with spawn(command, folder / "prometheus.log") as process:
        try:
            yield ask
        finally:
            process.kill()


@pytest.mark.full
@needs_prometheus
def test_prometheus_has_data_for_every_panel(busy_operator, busy_gateway, tmp_path):
    with prometheus(tmp_path, {OPERATOR_JOB: busy_operator, GATEWAY_JOB: busy_gateway}) as ask:
        for query, legend in panel_queries():
            without_default = query.removesuffix(" or vector(0)")
            for series in eventually(lambda q=without_default: ask(q), 60, query):
                assert set(PLACEHOLDER.findall(legend)) <= series["metric"].keys(), query
