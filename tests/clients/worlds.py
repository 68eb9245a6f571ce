"""A lake in a folder, and the binaries in target/debug that work on it."""

import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

ROOT = Path(__file__).resolve().parents[2]
BINARIES = ROOT / "target/debug"
HOSTILE = "<script>alert(1)</script> @everyone =1+1 '); DROP"
READ, WRITE = "read-secret-0123456789", "write-secret-0123456789"
TOKENS = {"SEONGBUN_TOKENS": f"readers:read:{READ},pipeline:write:{WRITE}"}


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def listing(number, label="정제수, 글리세린", **fields):
    return {
        "goods_no": f"G{number}",
        "brand": "가람",
        "name": f"크림 {number}번",
        "main_category": "스킨케어",
        "sub_category": "크림",
        "ingredients": label,
        "url": "https://shop.example/",
        "crawled_at": "2026-01-01T00:00:00",
    } | fields


class World:
    def __init__(self, folder):
        self.folder, self.processes, self.parts = folder, [], {}
        self.env = {"SEONGBUN_HOME": str(folder / "home"), "SEONGBUN_BUCKET": str(folder / "home/bucket")}

    def cli(self, *arguments, code=0, **env):
        command = [BINARIES / "seongbun", *arguments]
        done = subprocess.run(command, env=self.env | env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def sql(self, query):
        return json.loads(self.cli("--json", "sql", query).stdout)

    def count(self, rows):
        return self.sql(f"SELECT count(*) AS n FROM {rows}")[0]["n"]

    def crawl(self, run, records, manifest=True, category="크림", content=None):
        """One category of a run. `content` takes the place of its records, as in a broken file."""
        key = f"oliveyoung/스킨케어/{category}/run_id={run}/part_0000.json"
        self.put(key, content or json.dumps(records))
        parts = self.parts.setdefault(run, {})
        parts[key] = {"key": key, "product_count": len(records)}
        if manifest:
            listed = {"status": "interrupted", "parts": list(parts.values())}
            self.put(f"oliveyoung/_manifests/run_id={run}/manifest.json", json.dumps(listed))

    def put(self, key, text):
        bucket = self.env["SEONGBUN_BUCKET"]
        if bucket.startswith("s3://"):
            self.s3.put_object(Bucket=bucket.removeprefix("s3://"), Key=key, Body=text.encode())
        else:
            Path(bucket, key).parent.mkdir(parents=True, exist_ok=True)
            Path(bucket, key).write_text(text)

    def publish(self, date, records, **env):
        self.crawl(date.replace("-", ""), records)
        return self.cli("run", "--batch-date", date, **env)

    def catalog(self):
        home = self.folder / "home"
        home.mkdir(exist_ok=True)
        return SqlCatalog("seongbun", uri=f"sqlite:///{home}/catalog.db", warehouse=f"file://{home}/warehouse")

    def append_metrics(self, date, stage, metrics, created_at=None):
        """As the crawler does."""
        table = self.catalog().load_table("oliveyoung_db.dq_metrics")
        shared = {"batch_date": date, "run_id": date, "stage": stage, "created_at": created_at or datetime.now(UTC)}
        rows = [shared | {"metric_name": name, "metric_value": value} for name, value in metrics.items()]
        table.append(pa.Table.from_pylist(rows, schema=table.schema().as_arrow()))

    def serve(self, command=("seongbun", "serve"), grpc=None, **env):
        self.grpc, self.http = grpc or free_address(), free_address()
        with open(self.folder / f"{command[0]}.log", "w") as log:
            arguments = [BINARIES / command[0], *command[1:], "--grpc", self.grpc, "--http", self.http]
            env |= {"SEONGBUN_COLLECTOR_HTTP": free_address()}
            self.processes.append(subprocess.Popen(arguments, env=self.env | env, cwd=self.folder, stderr=log))
        eventually(lambda: Path(log.name).read_text().count("listening") >= 2)
        return self

    def get(self, path, token=READ, method="GET", body=None, headers=None, **query):
        url = f"http://{self.http}{path}" + (f"?{urllib.parse.urlencode(query)}" if query else "")
        usual = {"content-type": "application/json"} | ({"authorization": f"Bearer {token}"} if token else {})
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, usual | (headers or {}), method=method)
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            is_json = "json" in response.headers.get("content-type", "")
            return response.status, json.load(response) if is_json else response.read().decode()

    def stop(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait()


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.stop()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
