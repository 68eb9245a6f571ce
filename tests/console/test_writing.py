"""Bringing a file, keeping the dictionary and acting on a batch, and who may."""

import json
import os
import subprocess
import threading
import uuid
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import boto3
import walks
from playwright.sync_api import expect
from worlds import READ, TOKENS, WRITE, free_address, listing

SERVICES = [
    "coordinator",
    "ingest_gate",
    "normalizer",
    "silver_writer",
    "gold_builder",
    "graph_sync",
    "collector",
    "dq_api",
]
BAR = {"exclusion": {"run_id": "20260101", "reason": "a test"}}


def test_all_work_in_korean_on_one_process_with_no_tokens(visit, world):
    user = visit("ko").enter(world.serve())
    walks.act_on_a_blocked_batch(user, world)
    walks.bring_a_file(user, world)
    walks.keep_the_dictionary(user, world)


def test_all_work_in_english_on_separate_services_with_s3_postgresql_and_neo4j(visit, world):
    name = f"console{uuid.uuid4().hex}"
    subprocess.run(["psql", "--quiet", os.environ["TEST_POSTGRES"], "--command", f"CREATE DATABASE {name}"], check=True)
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    world.s3 = boto3.client("s3", endpoint_url=os.environ["TEST_S3"], **keys)
    world.s3.create_bucket(Bucket=name)
    database = f"{os.environ['TEST_POSTGRES']}/{name}"
    addresses = {service: free_address() for service in SERVICES}
    settings = addresses | {
        "bucket": f"s3://{name}",
        "catalog": database,
        "ledger": database,
        "collector_database": database,
        "neo4j_uri": os.environ["TEST_NEO4J"],
        "token": WRITE,
    }
    world.env |= TOKENS | {f"SEONGBUN_{key.upper()}": value for key, value in settings.items()}
    world.env |= {key.upper(): value for key, value in keys.items()}
    world.env |= {"AWS_ENDPOINT_URL_S3": os.environ["TEST_S3"], "AWS_EC2_METADATA_DISABLED": "true"}
    keeper = "keeper-secret-0123456789"
    world.env["SEONGBUN_TOKENS"] += f",keepers:write:{keeper}"
    for service, address in addresses.items():
        world.serve([f"seongbun-{service.replace('_', '-')}"], address)
    # The graph may have another test's products.
    world.crawl("20251201", [listing(1)])
    world.cli("run", "--batch-date", "2025-12-01", "--confirm-removals")

    user = visit("en").enter(world, keeper)
    walks.act_on_a_blocked_batch(user, world)
    walks.bring_a_file(user, world)
    walks.keep_the_dictionary(user, world)
    user.sees("김지수 (keepers)")
    drift = json.loads(world.cli("--json", "reconcile").stdout)
    assert drift["method"] != "METHOD_NOT_CONFIGURED" and not drift["had_work"]

    coordinator = world.processes[0]
    coordinator.terminate()
    coordinator.wait()
    user.open("").sees("A service does not answer", "cannot reach the coordinator", "state unknown")


def test_where_a_folder_is_the_source_of_truth_there_is_only_the_download(visit, world):
    folder = world.folder / "dictionaries"
    folder.mkdir()
    (folder / "typo_map.json").write_text('[{"raw": "정재수", "fix": "정제수"}]')
    world.env["SEONGBUN_DICTIONARIES"] = str(folder)
    world.publish("2026-01-01", [listing(1, "정제수, 우리집비법")])
    user = visit().enter(world.serve())
    for view in ("piece?piece=우리집비법", "history", "entries"):
        user.open(view).sees("A folder of files is the source of truth")
        for name in ("Add", "Undo", "Edit", "Remove", "Dismiss"):
            expect(user.button(name)).to_have_count(0)
    assert json.loads(user.download(user.button("typo_map.json")).read_text())[0]["raw"] == "정재수"


def test_a_write_needs_a_write_token(lake):
    routes = [path for path in lake.get("/openapi.json")[1]["paths"] if path.startswith("/act/")]
    assert len(routes) == 10
    for path in routes:
        assert lake.get(path, READ, "POST", body={})[0] == 403, path
    # A reader's list of the bars takes no request, so it cannot add one.
    assert lake.get("/dq/bars", READ, "POST", body=BAR)[0] == 405


def test_with_no_tokens_only_the_consoles_own_page_on_this_machine_writes(visit, world):
    world.crawl("20260101", [listing(1)])
    world.serve()
    port = world.http.split(":")[1]
    for headers in [
        {"origin": "http://shop.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "same-site"},
        {"host": f"shop.example:{port}", "origin": f"http://shop.example:{port}", "sec-fetch-site": "same-origin"},
        {"x-forwarded-for": "192.0.2.1"},
        {"content-type": "text/plain"},
    ]:
        assert world.get("/act/bar", None, "POST", body=BAR, headers=headers)[0] == 403, headers
    assert world.get("/dq/access", None, headers={"host": "shop.example"})[1]["obstacle"] == "not_loopback"

    (world.folder / "index.html").write_text("another site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=world.folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = visit().page
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        post = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body}).then((reply) => reply.type)"
        assert page.evaluate(post, [f"http://{world.http}/act/bar", json.dumps(BAR)]) == "opaque"
        site.shutdown()
    assert world.get("/dq/bars")[1]["exclusions"] == []

    own = {"host": f"localhost:{port}", "origin": f"http://localhost:{port}"}
    assert len(world.get("/act/bar", None, "POST", body=BAR, headers=own)[1]["exclusions"]) == 1
