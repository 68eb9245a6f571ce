"""Spark and pyiceberg change our tables between batches. All three must then read the same rows."""

import json
import os
import random
import shutil
import subprocess
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from worlds import ROOT, World, listing

CURRENT, HISTORY = "oliveyoung_silver_current", "oliveyoung_silver_history"
COLUMNS = ["product_id", "goods_no", "category", "batch_job", "product_ingredients", "review_count"]
FILTERS = [None, "goods_no = 'G3'", "category = '크림' AND review_count > 5"]
SEEDS = range(*map(int, os.environ.get("ENGINE_SEEDS", "0..1").split("..")))


class Spark:
    def __init__(self, homes, folder):
        settings = {
            "driver.extraClassPath": ":".join(str(jar) for jar in (ROOT / ".tools/spark-jars").glob("*.jar")),
            "driver.host": "127.0.0.1",
            "master": "local[1]",
            "ui.enabled": "false",
            "sql.shuffle.partitions": 1,
            "sql.session.timeZone": "UTC",
            "sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        }
        for name, home in homes.items():
            settings |= {
                f"sql.catalog.{name}": "org.apache.iceberg.spark.SparkCatalog",
                f"sql.catalog.{name}.type": "jdbc",
                f"sql.catalog.{name}.uri": f"jdbc:sqlite:{home}/catalog.db",
                f"sql.catalog.{name}.warehouse": f"{home}/warehouse",
                f"sql.catalog.{name}.cache-enabled": "false",
            }
        tools = ROOT / ".tools/spark/bin"
        # spark-submit would not pass standard input on.
        command = [tools / "python", ROOT / "tests/clients/spark_shell.py", json.dumps(settings)]
        env = {"PATH": f"{tools}:{os.environ['PATH']}", "HOME": str(folder), "SPARK_LOCAL_IP": "127.0.0.1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=env, cwd=folder, text=True, **pipes)

    def call(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = next(line for line in self.process.stdout if line.startswith("answer "))
        answer = json.loads(line.removeprefix("answer "))
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def stop(self):
        self.process.stdin.close()
        self.process.wait()


def plain(rows):
    return sorted(json.dumps([row.get(column) for column in COLUMNS], ensure_ascii=False) for row in rows)


class Shared:
    """A lake, and what the other engines do to one of its tables."""

    def __init__(self, world, spark, seed):
        self.world, self.spark, self.random = world, spark, random.Random(seed)
        self.day, self.serial = date(2026, 1, 1), 100

    def sql(self, query):
        return self.spark.call("sql", query.replace("@", "seongbun.oliveyoung_db."))

    def table(self, name):
        return self.world.catalog().load_table(f"oliveyoung_db.{name}")

    def new_rows(self, name):
        """Like the table's newest row, for a product that no crawl has."""
        self.serial += 1
        table = self.table(name)
        (newest,) = self.sql(f"SELECT unix_micros(max(batch_date)) AS time FROM @{name}")
        row = {"product_id": f"P{self.serial}", "goods_no": f"X{self.serial}", "category": "크림", "review_count": 9}
        row |= {"product_ingredients": ["정제수"], "batch_job": "theirs", "batch_date": newest["time"]}
        return pa.Table.from_pylist([row], schema=table.schema().as_arrow())

    def some_goods(self):
        return f"G{self.random.randrange(1, 9)}"

    def append(self, name):
        self.table(name).append(self.new_rows(name))

    def add_files(self, name):
        rows = self.new_rows(name).select([*COLUMNS, "batch_date"])
        bare = {"product_ingredients": pa.list_(pa.field("element", pa.string(), nullable=False))}
        schema = [pa.field(field.name, bare.get(field.name, field.type), field.nullable) for field in rows.schema]
        path = self.world.folder / f"added-{self.serial}.parquet"
        pq.write_table(pa.Table.from_pylist(rows.to_pylist(), pa.schema(schema)), path)
        self.table(name).add_files([str(path)])

    def delete_by_position(self, name):
        self.sql(f"ALTER TABLE @{name} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
        self.sql(f"DELETE FROM @{name} WHERE goods_no = '{self.some_goods()}'")

    def delete_by_equality(self, name):
        self.serial += 1
        table = self.table(name)
        field_id = table.schema().find_field("goods_no").field_id
        key = pa.field("goods_no", pa.string(), metadata={"PARQUET:field_id": str(field_id)})
        path = self.world.folder / f"deletes-{self.serial}.parquet"
        pq.write_table(pa.table([[self.some_goods()]], pa.schema([key])), path)
        values = {"category": "크림", "batch_date_day": self.day.isoformat(), "goods_no_trunc_1": "G"}
        partition = "/".join(f"{field.name}={values[field.name]}" for field in table.spec().fields)
        arguments = [f"seongbun.oliveyoung_db.{name}", str(path), path.stat().st_size, field_id, partition]
        self.spark.call("add_equality_deletes", *arguments)

    def merge(self, name):
        self.sql(f"ALTER TABLE @{name} SET TBLPROPERTIES ('write.merge.mode' = 'merge-on-read')")
        self.sql(
            f"MERGE INTO @{name} AS t USING (SELECT '{self.some_goods()}' AS goods_no) AS s ON t.goods_no = s.goods_no "
            "WHEN MATCHED THEN UPDATE SET review_count = 77"
        )

    def compact(self, name):
        options = "map('rewrite-all', 'true')"
        self.sql(f"CALL seongbun.system.rewrite_data_files(table => 'oliveyoung_db.{name}', options => {options})")
        self.sql(f"CALL seongbun.system.rewrite_manifests('oliveyoung_db.{name}')")

    def evolve(self, name):
        self.sql(f"ALTER TABLE @{name} ADD COLUMN theirs string FIRST")
        self.sql(f"ALTER TABLE @{name} ALTER COLUMN review_count TYPE bigint")
        self.sql(f"ALTER TABLE @{name} ADD COLUMN ingredient_concentrations.element.note string")
        self.sql(f"ALTER TABLE @{name} ADD PARTITION FIELD truncate(1, goods_no)")

    def expire(self, name):
        self.compact(name)
        self.sql(f"ALTER TABLE @{name} SET TBLPROPERTIES ('history.expire.max-ref-age-ms' = '1')")
        far = "TIMESTAMP '2999-01-01 00:00:00'"
        self.sql(f"CALL seongbun.system.expire_snapshots(table => 'oliveyoung_db.{name}', older_than => {far})")
        self.sql(f"ALTER TABLE @{name} UNSET TBLPROPERTIES ('history.expire.max-ref-age-ms')")

    def agreed_rows(self, name, world=None):
        world = world or self.world
        table = world.catalog().load_table(f"oliveyoung_db.{name}")
        # pyiceberg does not read equality deletes.
        has_equality_deletes = int(table.current_snapshot().summary.get("total-equality-deletes") or 0) > 0
        found = []
        for where in FILTERS:
            query = f"SELECT {', '.join(COLUMNS)} FROM @{name} WHERE {where or 'true'}"
            found.append(self.sql(query))
            assert plain(world.sql(query.replace("@", ""))) == plain(found[-1]), query
            if not has_equality_deletes:
                scan = table.scan(row_filter=where or "true", selected_fields=COLUMNS)
                assert plain(scan.to_arrow().to_pylist()) == plain(found[-1]), query
        return found[0]

    def batch(self, current, history):
        """Publishes a new day, which must follow from these rows."""
        self.day += timedelta(days=1)
        numbers = self.random.sample(range(1, 9), 7)
        self.world.publish(self.day.isoformat(), [listing(n, "정제수, 판테놀(1%)", review_count=n) for n in numbers])
        published = self.agreed_rows(CURRENT)
        assert sorted(row["review_count"] for row in published) == sorted(numbers)
        assert plain(self.agreed_rows(HISTORY)) == plain(history + published)
        before, after = ({row["goods_no"]: row["review_count"] for row in rows} for rows in (current, published))
        expected = {goods: "NEW" for goods in after.keys() - before.keys()}
        expected |= {goods: "REMOVED" for goods in before.keys() - after.keys()}
        expected |= {goods: "CHANGED" for goods in before.keys() & after.keys() if before[goods] != after[goods]}
        log = self.world.sql(f"FROM gold_product_change_log WHERE batch_date = '{self.day}'")
        assert {row["goods_no"]: row["change_type"] for row in log} == expected


@pytest.fixture
def spark(world):
    (world.folder / "home").mkdir()
    spark = Spark({"seongbun": world.folder / "home"}, world.folder)
    yield spark
    spark.stop()


@pytest.mark.parametrize("seed", SEEDS)
def test_other_engines_change_the_tables_between_batches(world, spark, seed):
    lake = Shared(world, spark, seed)
    lake.batch([], [])
    steps = [lake.append, lake.add_files, lake.delete_by_position, lake.delete_by_equality]
    steps += [lake.merge, lake.compact, lake.evolve, lake.expire]
    lake.random.shuffle(steps)
    for step in steps:
        print(step.__name__)
        # Only current expires, so that history's records name snapshots that are gone.
        for name in [CURRENT] if step == lake.expire else [CURRENT, HISTORY]:
            step(name)
        current, history = lake.agreed_rows(CURRENT), lake.agreed_rows(HISTORY)
        if lake.random.random() < 0.3:
            world.cli("maintain")
            assert plain(lake.agreed_rows(HISTORY)) == plain(history)
        lake.batch(current, history)


def test_deleted_rows_stay_deleted_through_a_restore_a_move_and_maintenance(world, spark):
    lake = Shared(world, spark, 0)
    lake.batch([], [])
    lake.sql(f"ALTER TABLE @{HISTORY} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
    lake.sql(f"DELETE FROM @{HISTORY} WHERE review_count < 4")
    lake.delete_by_equality(HISTORY)
    lake.add_files(HISTORY)
    history = plain(lake.agreed_rows(HISTORY))

    world.cli("backup", "saved")
    elsewhere = World(world.folder / "elsewhere")
    elsewhere.folder.mkdir()
    elsewhere.cli("restore", "../saved")
    for file in world.folder.glob("*.parquet"):
        file.unlink()
    shutil.rmtree(world.folder / "home")
    (elsewhere.folder / "home").rename(world.folder / "home")
    world.cli("relocate")
    lake.spark = Spark({"seongbun": world.folder / "home"}, world.folder)
    try:
        assert plain(lake.agreed_rows(HISTORY)) == history
        world.cli("maintain")
        assert plain(lake.agreed_rows(HISTORY)) == history
        assert lake.sql(f"SELECT * FROM @{HISTORY}.delete_files") == []
    finally:
        lake.spark.stop()
