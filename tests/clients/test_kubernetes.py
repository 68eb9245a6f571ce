"""The manifests, as kustomize builds them, against Kubernetes' own schemas. No cluster runs them."""

import subprocess

import kubernetes_validate
import yaml
from worlds import BINARIES, ROOT


def test_the_manifests_are_valid_and_every_address_names_a_service():
    objects = list(yaml.safe_load_all(subprocess.check_output(["kustomize", "build", ROOT / "deploy/kubernetes"])))
    for item in objects:
        kubernetes_validate.validate(item, "1.33", strict=True)
    workloads = {
        item["metadata"]["name"]: item["spec"] for item in objects if item["kind"] in ("Deployment", "StatefulSet")
    }
    services = {item["metadata"]["name"]: item["spec"] for item in objects if item["kind"] == "Service"}
    (settings,) = (item for item in objects if item["kind"] == "ConfigMap")
    assert len(workloads) == 8
    for name, spec in workloads.items():
        labels, (container,) = spec["template"]["metadata"]["labels"], spec["template"]["spec"]["containers"]
        assert name == f"seongbun-{labels['app.kubernetes.io/component']}" and (BINARIES / name).exists()
        assert services[name]["selector"] == labels
        assert container["envFrom"][0]["configMapRef"]["name"] == settings["metadata"]["name"]
        hosts = (
            [f"{name}-{place}.{spec['serviceName']}" for place in range(spec["replicas"])]
            if "serviceName" in spec
            else [name]
        )
        assert settings["data"][name.upper().replace("-", "_")] == ",".join(f"{host}:50051" for host in hosts)
    assert services[workloads["seongbun-normalizer"]["serviceName"]]["clusterIP"] == "None"
