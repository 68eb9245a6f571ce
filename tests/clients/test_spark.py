"""Real PySpark with Iceberg's runtime, on two executor processes."""

import json
import os
import subprocess

from worlds import ROOT, TOKENS, WRITE, World

SPARK = ROOT / ".tools/spark"
TABLES = {
    "oliveyoung_silver_history": "batch_job",
    "oliveyoung_silver_current": "batch_job",
    "oliveyoung_silver_error": "batch_job",
    "gold_product_ingredients": "batch_job",
    "gold_ingredient_frequency": "batch_job",
    "gold_product_change_log": "batch_job, silver_snapshot_id",
}


def submit(world, date):
    home, stubs, events = world.folder / "home", world.folder / "stubs", world.folder / "events"
    stubs.mkdir()
    events.mkdir()
    protoc = [
        SPARK / "bin/python",
        "-m",
        "grpc_tools.protoc",
        "-I",
        "proto",
        f"--python_out={stubs}",
        f"--grpc_python_out={stubs}",
    ]
    subprocess.run(
        [*protoc, *(path.relative_to(ROOT) for path in ROOT.glob("proto/seongbun/*/v1/*.proto"))], cwd=ROOT, check=True
    )
    jars = ":".join(str(jar) for jar in (ROOT / ".tools/spark-jars").glob("*.jar"))
    settings = {
        "sql.catalog.seongbun": "org.apache.iceberg.spark.SparkCatalog",
        "sql.catalog.seongbun.type": "jdbc",
        "sql.catalog.seongbun.uri": f"jdbc:sqlite:{home}/catalog.db",
        "sql.catalog.seongbun.warehouse": f"{home}/warehouse",
        "driver.extraClassPath": jars,
        "executor.extraClassPath": jars,
        "executorEnv.PYTHONPATH": stubs,
        "driver.host": "127.0.0.1",
        "ui.enabled": "false",
        "scheduler.minRegisteredResourcesRatio": "1",
        "locality.wait": "0",
        "eventLog.enabled": "true",
        "eventLog.dir": events,
        "eventLog.compress": "false",
        "eventLog.rolling.enabled": "false",
    }
    command = [SPARK / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
    command += [f"--conf=spark.{name}={value}" for name, value in settings.items()]
    command += [ROOT / "deploy/spark/run_batch.py", "--batch-date", date, "--coordinator", world.grpc]
    env = {
        "PATH": f"{SPARK}/bin:{os.environ['PATH']}",
        "HOME": str(world.folder),
        "PYTHONPATH": str(stubs),
        "SEONGBUN_TOKEN": WRITE,
    }
    env |= {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
    }
    done = subprocess.run(command, env=env, cwd=world.folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and f"Batch {date} is done" in done.stdout, done.stdout + done.stderr[-5000:]
    return [json.loads(line) for path in events.glob("app-*") for line in path.read_text().splitlines()]


def test_spark_gives_the_same_rows_and_either_engine_runs_the_next_batch(world, tmp_path_factory):
    plain = World(tmp_path_factory.mktemp("plain"))
    first, second = (
        [json.loads(line) for line in path.read_text().splitlines()] for path in sorted(ROOT.glob("data/samples/*"))
    )
    crawls = {"2026-03-02": first, "2026-03-05": [*second, 42], "2026-03-08": first}
    for date, records in crawls.items():
        plain.publish(date, records)
        if date == "2026-03-05":
            world.crawl("20260305", records)
            events = submit(world.serve(**TOKENS), date)
        else:
            world.publish(date, records)
        for table, own in TABLES.items():
            query = f"SELECT * EXCLUDE ({own}) FROM {table} ORDER BY ALL"
            assert world.sql(query) == plain.sql(query) != [], (date, table)

    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    writing = [task for task in tasks if task["Task Metrics"]["Output Metrics"]["Records Written"]]
    assert len({task["Task Info"]["Executor ID"] for task in writing}) == 2
    assert [attempt["outcome"] for attempt in json.loads(world.cli("--json", "status").stdout)["attempts"]] == [
        "OUTCOME_DONE"
    ] * 3
