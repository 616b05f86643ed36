"""Apache Iceberg's REST Compatibility Kit."""

import os
import subprocess
from xml.etree import ElementTree

import pytest
from peers import CACHE
from servers.kit import catalogs
from servers.kit.served import embedded, serving
from servers.kit.sites import SITES

SUITE = "org.apache.iceberg.rest.RESTCompatibilityKitSuite"
LEAST_PASSED = 145


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_kit_passes(database, start, tmp_path):
    properties = embedded(tmp_path)
    if database == "postgres":
        properties |= SITES["postgres"].settings(start(catalogs.postgres))
    command = [*catalogs.JAVA, *catalogs.class_path(CACHE / "kit-jars", catalogs.SPARK_JARS)]
    command += ["-Drck.local=false", "-Drck.requires-namespace-create=true"]
    command += ["org.junit.platform.console.ConsoleLauncher", "execute", "--select-class", SUITE]
    # The kit has the locations of some of its tables written in.
    with serving(tmp_path, properties, "--allow-location", "/tmp") as server:
        client = {
            "CATALOG_URI": server.uri,
            "CATALOG_IO__IMPL": "org.apache.iceberg.hadoop.HadoopFileIO",
        }
        done = subprocess.run(
            [*command, "--details", "summary", "--reports-dir", tmp_path / "reports"],
            env=os.environ | client,
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr[-2000:]
    reports = map(ElementTree.parse, tmp_path.glob("reports/TEST-*.xml"))
    cases = [case for report in reports for case in report.iter("testcase")]
    assert sum(case.find("skipped") is None for case in cases) >= LEAST_PASSED
