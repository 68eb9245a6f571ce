"""Tokens, limits and TLS, as grpcurl and an HTTP client meet them."""

import json
import re
import subprocess
import sys
import threading
from collections import Counter

from worlds import READ, ROOT, TOKENS, WRITE, listing

READABLE = (
    "seongbun.normalizer.v1.NormalizerService",
    "seongbun.normalizer.v1.MarketService",
    "seongbun.dq_api.v1.QualityService",
    "seongbun.dq_api.v1.CatalogueService",
    "seongbun.dq_api.v1.ConsoleService",
)


def grpcurl(world, *arguments, token=READ, data=None):
    header = ["-rpc-header", f"authorization: Bearer {token}"] if token else []
    command = ["grpcurl", "-plaintext", "-reflect-header", f"authorization: Bearer {READ}", *header]
    done = subprocess.run(
        [*command, *(["-d", data] if data else []), world.grpc, *arguments], capture_output=True, text=True
    )
    return done.stdout + done.stderr


def test_every_rpc_refuses_a_missing_token_and_each_writing_one_a_read_token(served):
    services = [name for name in grpcurl(served, "list").split() if name.startswith("seongbun.")]
    methods = [
        method for service in services for method in grpcurl(served, "list", service).split() if service in method
    ]
    assert len(services) >= 9 and len(methods) > 60
    for method in methods:
        assert "Unauthenticated" in grpcurl(served, method, token=None), method
        assert ("PermissionDenied" in grpcurl(served, method)) != method.startswith(READABLE), method
    assert (
        "Unauthenticated"
        in subprocess.run(["grpcurl", "-plaintext", served.grpc, "list"], capture_output=True, text=True).stderr
    )
    assert "SERVING" in grpcurl(served, "grpc.health.v1.Health/Check", token=None)


def test_every_route_but_health_refuses_a_missing_or_wrong_token(served):
    _, document = served.get("/openapi.json")
    routes = [(path, method.upper()) for path, methods in document["paths"].items() for method in methods]
    assert len(routes) >= 16
    for path, method in [*routes, ("/openapi.json", "GET"), ("/metrics", "GET")]:
        for token in (None, "not-a-token-0123456789"):
            assert served.get(path, token, method)[0] == (200 if path == "/health" else 401), path


def test_a_request_cannot_name_a_path_outside_the_lake(served):
    reply = grpcurl(
        served,
        "seongbun.ingest_gate.v1.IngestGateService/GetDecision",
        token=WRITE,
        data='{"decision_id": "../../../x"}',
    )
    assert "is not the name of a staged file" in reply


def test_another_address_needs_a_token_or_an_opt_out(world):
    # It refuses before it binds. The address is one that is kept for documentation.
    assert "set SEONGBUN_TOKENS" in world.cli("serve", "--grpc", "192.0.2.1:50051", code=1).stderr


def test_a_team_that_floods_is_slowed_and_a_batch_finishes(world):
    world.serve(SEONGBUN_TOKENS=f"noisy:read:{READ}:20,pipeline:write:{WRITE}")
    statuses, done = Counter(), threading.Event()

    def flood():
        while not done.is_set():
            statuses[world.get("/dq/rows")[0]] += 1

    threads = [threading.Thread(target=flood) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        world.publish("2026-01-01", [listing(1)], SEONGBUN_COORDINATOR=world.grpc, SEONGBUN_TOKEN=WRITE)
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert statuses.keys() == {200, 429}


def test_tls(world):
    subject = [
        "-subj",
        "/CN=localhost",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-addext",
        "basicConstraints=CA:FALSE",
    ]
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        "key.pem",
        "-out",
        "cert.pem",
        *subject,
    ]
    subprocess.run(command, cwd=world.folder, check=True, capture_output=True)
    world.serve(SEONGBUN_TLS_CERT="cert.pem", SEONGBUN_TLS_KEY="key.pem", **TOKENS)
    client = {"SEONGBUN_TLS_CA": "cert.pem", "SEONGBUN_TOKEN": READ}
    assert "AQUA" in world.cli("--coordinator", f"https://{world.grpc}", "normalize", "정제수", **client).stdout
    world.cli("--coordinator", f"http://{world.grpc}", "normalize", "정제수", code=1, **client)


def test_the_grpcurl_example_of_the_docs(served):
    blocks = re.findall(r"```sh\n(grpcurl.*?)```", (ROOT / "docs/normalize-api.md").read_text(), re.DOTALL)
    script = blocks[0].replace("127.0.0.1:50051", served.grpc)
    done = subprocess.run(["sh", "-ec", f"SEONGBUN_TOKEN={READ}\n{script}"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["ingredients"][-1]["facts"]["allergen"] == "LISTED_YES"


def test_the_python_example(served, tmp_path):
    outputs = [f"--python_out={tmp_path}", f"--grpc_python_out={tmp_path}", "seongbun/normalizer/v1/normalizer.proto"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I", "proto", *outputs], cwd=ROOT, check=True)
    env = {"PYTHONPATH": str(tmp_path), "SEONGBUN_NORMALIZER": served.grpc, "SEONGBUN_TOKEN": READ}
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples/normalize.py", "😀 Aqua, 리날룰, 모름"], env=env, text=True
    )
    assert printed == "Aqua -> 정제수, AQUA\n리날룰 -> 리날룰, LINALOOL (allergen)\n모름 is unknown\n"
