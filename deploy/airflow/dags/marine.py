"""The Airflow DAGs of the feed `marine`. Files pass through the folder in the Airflow variable `marine_inbox`."""

import base64
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pendulum
from airflow.sdk import Param, PokeReturnValue, Variable, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException
from seongbun_operators import Json, call

FEED, FILE, ZONE = "marine", "marine_observation_{}.csv", "Asia/Seoul"
SERVICE = "seongbun.coordinator.v1.FeedService"
START = pendulum.datetime(2026, 1, 1, tz=ZONE)
RETRIES = {"retries": 2, "retry_delay": timedelta(minutes=1)}
HOUR = {"period": Param("", type="string", description="YYYYMMDD_HH. Empty for the hour before the run")}
DAY = {"period": Param("", type="string", description="YYYY-MM-DD. Empty for the day before the run")}
QUIET_SECONDS = 5


def period(length: timedelta, form: str) -> str:
    context = get_current_context()
    run: datetime = context.get("logical_date") or context["dag_run"].run_after
    return str(context["params"]["period"] or (run - length).astimezone(ZoneInfo(ZONE)).strftime(form))


def hour() -> str:
    return period(timedelta(hours=1), "%Y%m%d_%H")


def inbox() -> Path:
    return Path(Variable.get("marine_inbox", "/opt/airflow/marine"))


def chunks(path: Path) -> Iterator[Json]:
    with path.open("rb") as file:
        while content := file.read(1 << 20):
            yield {"feed": FEED, "file_name": path.name, "content": base64.b64encode(content).decode()}
    yield {"feed": FEED, "file_name": path.name, "last": True}


@dag(schedule="0 * * * *", start_date=START, catchup=False, params=HOUR, default_args=RETRIES)
def marine_generate() -> None:
    """Stands in for the sensors."""

    @task
    def generate() -> None:
        (file,) = call("GenerateFile", {"feed": FEED, "batch_id": hour()}, SERVICE)
        inbox().mkdir(parents=True, exist_ok=True)
        part = inbox() / f".{file['name']}"
        part.write_bytes(base64.b64decode(file["content"]))
        part.rename(inbox() / file["name"])

    generate()


@dag(schedule="0 * * * *", start_date=START, catchup=False, params=HOUR, default_args=RETRIES)
def marine_ingest() -> None:
    """Loads an hour's file when it has arrived."""

    @task.sensor(mode="reschedule", poke_interval=30, timeout=6 * 3600)
    def arrived() -> PokeReturnValue:
        path = inbox() / FILE.format(hour())
        return PokeReturnValue(path.exists() and time.time() - path.stat().st_mtime > QUIET_SECONDS)

    @task
    def ingest() -> Json:
        (reply,) = call("IngestFile", chunks(inbox() / FILE.format(hour())), SERVICE)
        if reply["file"]["load"] == "LOAD_SKIPPED":
            raise AirflowSkipException(f"{hour()} is already loaded, with the same rows")
        return reply

    arrived() >> ingest()


@dag(schedule="40 0 * * *", start_date=START, catchup=False, params=DAY, default_args=RETRIES)
def marine_rollup() -> None:
    """Rolls up a day. An hour that comes later replaces the rollup by itself."""

    @task
    def roll_up() -> Json:
        (reply,) = call("RollUp", {"feed": FEED, "date": period(timedelta(days=1), "%Y-%m-%d")}, SERVICE)
        return reply

    roll_up()


marine_generate()
marine_ingest()
marine_rollup()
