"""`airflow dags test` against real services."""

import json
import os
import shutil
import subprocess

import pytest
from worlds import ROOT, TOKENS, WRITE, eventually, listing

AIRFLOW = ROOT / ".tools/airflow/bin"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    shutil.copytree(ROOT / "deploy/airflow/dags", home / "dags")
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    }
    subprocess.run([AIRFLOW / "airflow", "db", "migrate"], env=env, check=True, capture_output=True)
    return env


@pytest.fixture
def airflow(world, home):
    env = home | {"AIRFLOW_CONN_SEONGBUN": f"grpc://:{WRITE}@{world.serve(**TOKENS).grpc}"}

    def test(dag, succeeds=True, **conf):
        command = [AIRFLOW / "airflow", "dags", "test", dag, "--conf", json.dumps(conf)]
        done = subprocess.run(
            command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=280
        )
        assert (done.returncode == 0) == succeeds and WRITE not in done.stdout, done.stdout
        return done.stdout

    test.env = env
    return test


def test_the_pipeline_and_the_dags_around_it(world, airflow):
    world.crawl("20260101", [listing(1)])
    world.crawl("20260104", [listing(1), listing(2)])
    log = airflow("oliveyoung_pipeline", batch_date="2026-01-07")
    assert "STAGE_SILVER OUTCOME_DONE 2 products" in log and "no Neo4j configured" in log
    airflow(
        "oliveyoung_backfill",
        source_run_id="20260101",
        batch_date="2026-01-04",
        apply=True,
        confirm_source_run_id="20260101",
    )
    assert world.sql("SELECT count(*) AS n FROM oliveyoung_silver_history") == [{"n": 3}]
    assert "rels/CONTAINS" in airflow("oliveyoung_graph_export")
    assert "snapshots_expired" in airflow("seongbun_maintenance")


def test_a_gate_block_is_not_retried(world, airflow):
    world.crawl("20260101", [listing(1)], manifest=False)
    assert "it has no manifest" in airflow("oliveyoung_pipeline", succeeds=False, batch_date="2026-01-04")
    attempts = json.loads(world.cli("--json", "status").stdout)["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["OUTCOME_BLOCKED", "OUTCOME_NOTHING_TO_DO"]


def test_a_killed_task_cancels_its_batch(world, airflow):
    world.crawl("20260101", [listing(1)])
    world.cli("run", "--batch-date", "2026-01-01")
    # Another coordinator's lease on this batch keeps ours waiting until it is cancelled.
    lease = world.catalog().load_table("oliveyoung_db.seongbun_lease")
    terms = json.loads(lease.properties["seongbun.lease"]) | {
        "purpose": "batch 2026-01-04",
        "expires": "2999-01-01T00:00:00Z",
        "duration_ms": 600_000,
        "home": None,
    }
    lease.transaction().set_properties({"seongbun.lease": json.dumps(terms)}).commit_transaction()
    command = [ROOT / "target/debug/seongbun", "--coordinator", world.grpc, "run", "--batch-date", "2026-01-04"]
    run = subprocess.Popen(command, env={"SEONGBUN_TOKEN": WRITE}, cwd=world.folder, stderr=subprocess.PIPE, text=True)
    assert "waiting for it" in run.stderr.readline()
    task = "StageOperator(task_id='t', stage='STAGE_SILVER', batch_date='2026-01-04')"
    kill = f"from seongbun_operators import StageOperator; {task}.on_kill()"
    subprocess.run([AIRFLOW / "python", "-c", kill], env=airflow.env, cwd=ROOT / "deploy/airflow/dags", check=True)
    eventually(lambda: run.poll() == 1)
    assert "cancelled" in run.stderr.read()


def test_a_feed_is_generated_ingested_skipped_and_rolled_up(world, airflow):
    airflow.env["AIRFLOW_VAR_MARINE_INBOX"] = str(world.folder / "inbox")
    airflow("marine_generate", period="20261201_09")
    os.utime(world.folder / "inbox/marine_observation_20261201_09.csv", (0, 0))
    assert "LOAD_LOADED" in airflow("marine_ingest", period="20261201_09")
    assert "new_state=skipped" in airflow("marine_ingest", period="20261201_09").replace("end_date", "")
    airflow("marine_rollup", period="2026-12-01")
    assert world.sql("SELECT sum(readings)::INT AS n FROM marine_observation_daily") == [{"n": 30}]
