"""One lab for the session, with the operator installed by Helm; a namespace for each test."""

import pytest

from tests.harness.lab import OPERATOR_NAMESPACE, Lab, Namespace


@pytest.fixture(scope="session")
def bare_lab():
    """Kubernetes with the Ray, Redis and busybox images. Its domain is not the usual one, so
    that every test shows that the operator detects it."""
    with Lab(LAB_DOMAIN="lab.test") as lab:
        yield lab


@pytest.fixture(scope="session")
def lab(bare_lab):
    """The same lab, with the operator."""
    bare_lab.install_operator()
    return bare_lab


@pytest.fixture
def bare_namespace(bare_lab):
    namespace = bare_lab.create_namespace()
    yield namespace
    namespace.delete()


@pytest.fixture
def namespace(lab, bare_namespace):
    """A new namespace that the operator watches."""
    return bare_namespace


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Add the state of the cluster to a failure's report, before fixtures clean up."""
    report = yield
    fixtures = getattr(item, "funcargs", {})
    if report.failed and report.when != "teardown" and "bare_lab" in fixtures:
        operator = Namespace(fixtures["bare_lab"], OPERATOR_NAMESPACE)
        for namespace in filter(None, [fixtures.get("bare_namespace"), operator]):
            report.sections.append((f"namespace {namespace.name}", namespace.diagnostics()))
    return report
