"""Real PySpark, on two executor processes."""

import json
import os
import subprocess

from worlds import BINARIES, ROOT, TOKENS, WRITE, World

TABLES = {
    "oliveyoung_silver_history": "batch_job",
    "oliveyoung_silver_current": "batch_job",
    "oliveyoung_silver_error": "batch_job",
    "silver_offers": "batch_job",
    "silver_formulas": "batch_job",
    "gold_product_ingredients": "batch_job",
    "gold_ingredient_frequency": "batch_job",
    "gold_product_change_log": "batch_job, silver_snapshot_id",
}


def submit(world, date, *options):
    command = [ROOT / "tests/servers/spark/submit", "--batch-date", date, "--coordinator", world.grpc, *options]
    env = world.env | {"PATH": os.environ["PATH"], "HOME": str(world.folder), "SEONGBUN_TOKEN": WRITE}
    done = subprocess.run(command, env=env, cwd=world.folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and f"Batch {date} is done" in done.stdout, done.stdout + done.stderr[-5000:]
    return [json.loads(line) for path in world.folder.glob("events/app-*") for line in path.read_text().splitlines()]


def test_spark_gives_the_same_rows_and_either_engine_runs_the_next_batch(world, tmp_path_factory):
    plain = World(tmp_path_factory.mktemp("plain"))
    first, second = (
        [json.loads(line) for line in path.read_text().splitlines()] for path in sorted(ROOT.glob("data/samples/*"))
    )
    crawls = {"2026-03-02": first, "2026-03-05": [*second, 42], "2026-03-08": first, "2026-03-11": second}
    for date, records in crawls.items():
        plain.publish(date, records)
        world.crawl(date.replace("-", ""), records)
        if date == "2026-03-05":
            events = submit(world.serve(**TOKENS, SEONGBUN_SHARD_ROWS="2"), date, "--program", BINARIES / "seongbun")
        elif date == "2026-03-11":
            submit(world, date)
        else:
            world.cli("run", "--batch-date", date)
        for table, own in TABLES.items():
            query = f"SELECT * EXCLUDE ({own}) FROM {table} ORDER BY ALL"
            assert world.sql(query) == plain.sql(query) != [], (date, table)

    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    reducing = [task for task in tasks if task["Task Metrics"]["Shuffle Read Metrics"]["Total Records Read"]]
    assert len({task["Task Info"]["Executor ID"] for task in reducing}) == 2
    jobs = [event["Properties"]["spark.job.description"] for event in events if event["Event"].endswith("JobStart")]
    assert jobs == ["gate", "silver", "gold"]
    assert [attempt["outcome"] for attempt in json.loads(world.cli("--json", "status").stdout)["attempts"]] == [
        "OUTCOME_DONE"
    ] * 4
