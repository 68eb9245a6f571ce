"""What leaves a batch: Discord reports, logs, traces and Prometheus metrics."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from worlds import HOSTILE, free_address, listing

SERVICES = ["ingest-gate", "normalizer", "silver-writer", "gold-builder", "graph-sync", "dq-api", "coordinator"]


@pytest.fixture
def discord():
    """Asks the first caller to wait."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(
                (self.headers["user-agent"], json.loads(self.rfile.read(int(self.headers["content-length"]))))
            )
            body = b'{"retry_after": 0.1}' if len(server.posts) == 1 else b""
            self.send_response(429 if body else 204)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.url = [], f"http://127.0.0.1:{server.server_port}/api/webhooks/1/hunter2"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_discord_gets_each_report_once_it_stops_asking_to_wait(world, discord):
    world.env["DISCORD_DQ_WEBHOOK_URL"] = discord.url
    world.crawl("20251231", [listing(1), listing(2, "")])
    world.publish("2026-01-01", [listing(1), listing(2)])
    world.cli("run", "--batch-date", "2026-01-01")
    world.cli("gate", "exclude", "20260101", "--reason", HOSTILE)
    logs = world.cli("run", "--batch-date", "2026-01-01", LOG_FORMAT="json", LOG_LEVEL="debug").stderr
    world.cli("backfill", "20251231", "--batch-date", "2025-12-31", "--apply", "--confirm", "20251231")

    assert discord.posts[0] == discord.posts[1]
    assert all(
        agent.startswith("seongbun/") and body["allowed_mentions"] == {"parse": []} for agent, body in discord.posts
    )
    reports = [body["content"] for _, body in discord.posts[1:]]
    assert [report.split("\n")[0].strip("*") for report in reports] == [
        "[올리브영 전처리] 정제 완료",
        "[올리브영 전처리] 성분 매칭 완료",
        "[올리브영 전처리] 입력 품질 게이트 (재실행)",
        "[올리브영 전처리] 정제 완료 (재실행)",
        "[올리브영 전처리] 성분 매칭 완료 (재실행)",
        "[올리브영 전처리 백필] 정제 완료",
    ]
    assert "`error_rate`: 50.0%" in reports[3] and "too little history" in reports[3]
    assert r"\<script\>alert(1)\</script\> \@everyone" in reports[3]
    assert all(isinstance(json.loads(line), dict) for line in logs.splitlines()) and "hunter2" not in logs


def test_a_dead_webhook_fails_nothing_and_its_token_stays_secret(world):
    logs = world.publish("2026-01-01", [listing(1)], DISCORD_DQ_WEBHOOK_URL=f"http://{free_address()}/hunter2").stderr
    assert "the Discord report was not sent" in logs and "hunter2" not in logs


def test_one_batch_is_one_trace_across_separate_processes(world):
    spans = []

    class Collector(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):
            for resource in request.resource_spans:
                name = next(
                    item.value.string_value for item in resource.resource.attributes if item.key == "service.name"
                )
                spans.extend((name, span) for scope in resource.scope_spans for span in scope.spans)
            return trace_service_pb2.ExportTraceServiceResponse()

    collector, address = grpc.server(ThreadPoolExecutor(2)), free_address()
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Collector(), collector)
    collector.add_insecure_port(address)
    collector.start()
    addresses = {service: free_address() for service in SERVICES}
    world.env |= {f"SEONGBUN_{service.upper().replace('-', '_')}": address for service, address in addresses.items()}
    for service in SERVICES:
        world.serve(
            [f"seongbun-{service}"],
            addresses[service],
            OTEL_EXPORTER_OTLP_ENDPOINT=f"http://{address}",
            LOG_FORMAT="json",
        )
    world.crawl("20260101", [listing(1)])
    trace = json.loads(world.cli("--json", "run", "--batch-date", "2026-01-01").stdout)["trace_id"]
    metrics = world.get("/metrics")[1]
    world.stop()
    collector.stop(None)

    assert 'seongbun_stage_seconds_count{stage="silver",outcome="done"} 1' in metrics and "RunBatch" in metrics
    assert {span.trace_id.hex() for _, span in spans} == {trace}
    assert {name for name, _ in spans} == {f"seongbun-{service}" for service in SERVICES}
    by_id = {span.span_id: span for _, span in spans}
    (matching,) = (span for span in by_id.values() if span.name.endswith("/NormalizeBatch"))
    chain = [matching]
    while chain[-1].parent_span_id in by_id:
        chain.append(by_id[chain[-1].parent_span_id])
    assert [span.name.split("/")[-1] for span in chain] == ["NormalizeBatch", "Publish", "silver", "RunBatch"]
    assert sum(span.parent_span_id not in by_id for span in by_id.values()) == 1
    for service in ("coordinator", "dq-api"):
        assert trace in (world.folder / f"seongbun-{service}.log").read_text()


def test_a_gained_allergen_is_in_the_report(world, discord):
    world.publish("2026-01-01", [listing(1)])
    world.publish("2026-01-04", [listing(1, "정제수, 글리세린, 리날룰")], DISCORD_DQ_WEBHOOK_URL=discord.url)
    report = discord.posts[-1][1]["content"]
    assert "(가람): 리날룰" in report and "`products_gained_allergens`: 1건" in report, report
