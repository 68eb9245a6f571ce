"""pyiceberg reads what we write, and we take over what it wrote."""

import os
from datetime import UTC, datetime
from uuid import UUID, uuid5

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.table.statistics import StatisticsFile
from worlds import listing

TEXT, TIME = pa.string(), pa.timestamp("us", "UTC")
NAMES, STATS = pa.list_(TEXT), pa.map_(TEXT, pa.map_(TEXT, TEXT))
FIGURES = {"rating": pa.float32(), "review_count": pa.int32(), "review_stats": STATS}
COMMON = (
    "main_category sub_category product_id product_brand product_name product_name_raw "
    "product_ingredients_raw product_url goods_no"
)
TYPES = FIGURES | {
    "product_ingredients": NAMES,
    "crawled_at": TIME,
    "batch_date": TIME,
    "usage_count": pa.int64(),
    "rank": pa.int32(),
}
SILVER = f"{COMMON} crawled_at batch_job batch_date product_ingredients rating review_count review_stats"
# The columns stand in another order than ours, so that their field ids differ.
TABLES = {
    "oliveyoung_silver_current": (f"{SILVER} source_run_id category", "category"),
    "oliveyoung_silver_history": (f"category_id {SILVER}", None),
    "oliveyoung_silver_error": (
        f"{COMMON} category crawled_at batch_job batch_date error_type residual_text",
        "error_type",
    ),
    "gold_product_ingredients": ("usage_count ingredient_name inci_name batch_job batch_date", None),
    "gold_ingredient_frequency": ("rank usage_count ingredient_name category_id batch_job batch_date", None),
    "gold_product_change_log": ("change_type product_id batch_date product_ingredients batch_job", None),
}


def day(number, hour=0):
    return datetime(2026, 1, number, hour, tzinfo=UTC)


def old_row(number, date, ingredients=("정제수", "글리세린")):
    name = f"크림 {number}번"
    return {
        "category": "크림",
        "category_id": "크림",
        "product_id": str(uuid5(UUID("642e0735-6441-51a6-a6d7-b022a1db1707"), f"가람||{name}")),
        "product_brand": "가람",
        "product_name": name,
        "product_ingredients": list(ingredients),
        "product_ingredients_raw": "정제수, 글리세린",
        "goods_no": f"G{number}",
        "batch_job": "bronze_to_silver",
        "batch_date": date,
    }


def write(table, rows, how="append"):
    getattr(table, how)(pa.Table.from_pylist(rows, schema=table.schema().as_arrow()))


@pytest.fixture
def live(world):
    """The Python pipeline's lake, after its batches of January 1 and 4."""
    catalog, tables = world.catalog(), {}
    catalog.create_namespace("oliveyoung_db")
    for name, (columns, partition) in TABLES.items():
        fields = [pa.field(column, TYPES.get(column, TEXT), column != "product_id") for column in columns.split()]
        tables[name] = catalog.create_table(f"oliveyoung_db.{name}", pa.schema(fields))
        if partition:
            tables[name].update_spec().add_identity(partition).commit()
    metrics = dict.fromkeys(["stage", "metric_name", "run_id", "target_table"], TEXT) | {
        "metric_value": pa.float64(),
        "created_at": TIME,
    }
    catalog.create_table("oliveyoung_db.dq_metrics", pa.schema([*metrics.items(), pa.field("batch_date", TEXT, False)]))

    first = [old_row(number, day(1, 14)) for number in (1, 2)]
    second = [old_row(1, day(4, 9)), old_row(2, day(4, 9), ["정제수"]), old_row(3, day(4, 9))]
    write(tables["oliveyoung_silver_history"], first + second)
    write(tables["oliveyoung_silver_current"], first)
    write(tables["oliveyoung_silver_current"], second, "overwrite")
    write(tables["gold_product_change_log"], [{"product_id": "old", "change_type": "NEW", "batch_date": day(1)}])
    world.append_metrics("2026-01-04", "crawl", {"products_total": 3})
    return tables


def changes(world, date):
    query = f"SELECT goods_no, change_type, ingredients_cause FROM gold_product_change_log WHERE batch_date = '{date}'"
    return sorted(tuple(row.values()) for row in world.sql(query))


def test_it_reads_every_table_and_travels_by_tag(served):
    catalog = served.catalog()
    names = [name for namespace in catalog.list_namespaces() for name in catalog.list_tables(namespace)]
    rows = {name: catalog.load_table((namespace, name)).scan().to_arrow().num_rows for namespace, name in names}
    assert rows.pop("seongbun_lease") == 0 and len(rows) >= 12
    assert rows == {name: served.sql(f"SELECT count(*) AS n FROM {name}")[0]["n"] for name in rows}

    current = catalog.load_table("oliveyoung_db.oliveyoung_silver_current")
    first = current.scan(
        snapshot_id=current.snapshot_by_name("batch-2026-03-05").snapshot_id, row_filter="category = '크림'"
    )
    barrier = next(row for row in first.to_arrow().to_pylist() if row["goods_no"] == "S0004")
    assert (barrier["allergens"], barrier["batch_date"]) == (["리날룰", "리모넨"], datetime(2026, 3, 5, tzinfo=UTC))


def test_a_new_date_is_based_on_the_silver_that_was_there_and_old_rows_stay(world, live):
    world.publish("2026-01-07", [listing(number) for number in (1, 2, 4)])
    assert changes(world, "2026-01-07") == [
        ("G2", "CHANGED", "reference"),
        ("G3", "REMOVED", None),
        ("G4", "NEW", None),
    ]
    history = live["oliveyoung_silver_history"].refresh()
    assert "allergens" in history.schema().column_names
    assert history.scan(row_filter="category_id = '크림'").to_arrow().num_rows == 8

    world.append_metrics("2026-01-07", "crawl", {"products_total": 3})
    write(history, [old_row(9, day(2))])
    assert world.sql("SELECT count(*) AS n FROM dq_metrics WHERE stage = 'crawl'") == [{"n": 2}]
    assert world.sql("SELECT count(*) AS n FROM gold_product_change_log WHERE product_id = 'old'") == [{"n": 1}]

    world.cli("rollback", "--to", "2026-01-04")
    restored = live["oliveyoung_silver_current"].refresh().scan().to_arrow()
    assert sorted(restored["goods_no"].to_pylist()) == ["G1", "G2", "G3"]


def test_a_date_that_python_wrote_is_replaced_inside_its_file_and_based_on_the_date_before(world, live):
    world.crawl("20260104", [listing(number) for number in (1, 2, 3)])
    assert "크림 2번 +글리세린" in world.cli("run", "--shadow", "--batch-date", "2026-01-04").stdout
    world.cli("run", "--batch-date", "2026-01-04")
    assert changes(world, "2026-01-04") == [("G3", "NEW", None)]
    dates = live["oliveyoung_silver_history"].refresh().scan().to_arrow()["batch_date"].to_pylist()
    assert sorted(dates) == [day(1, 14)] * 2 + [day(4)] * 3


def test_gold_that_was_pending_is_built_although_current_was_rewritten(world):
    world.publish("2026-01-01", [listing(1), listing(2)])
    world.crawl("20260104", [listing(1), listing(2), listing(3)])
    world.cli("run", "--batch-date", "2026-01-04", "--stages", "gate,silver")
    current = world.catalog().load_table("oliveyoung_db.oliveyoung_silver_current")
    current.overwrite(current.scan().to_arrow())
    world.publish("2026-01-07", [listing(number) for number in (1, 2, 3, 4)])
    assert changes(world, "2026-01-04") == [("G3", "NEW", None)]
    assert changes(world, "2026-01-07") == [("G4", "NEW", None)]


def test_a_filter_finds_long_names_in_a_large_file(world):
    long_name = "힣" * 40
    world.publish("2026-01-01", [listing(0, name=long_name), *(listing(number) for number in range(1, 17_000))])
    current = world.catalog().load_table("oliveyoung_db.oliveyoung_silver_current")
    assert current.scan(row_filter=f"product_name = '{long_name}'").to_arrow()["goods_no"].to_pylist() == ["G0"]


def test_a_mapping_without_field_ids_is_read_by_its_name_mapping_or_refused(world):
    world.publish("2026-01-01", [listing(1)])
    mapping = world.catalog().load_table("inci_db.gold_kcia_cosing_ingredients_current")
    path = str(world.folder / "mapping.parquet")
    pq.write_table(pa.table({"kor_name": ["정제수", "글리세린"], "inci_name": ["WATER", "GLYCEROL"]}), path)
    mapping.delete()
    mapping.add_files([path])
    mapping.update_schema().rename_column("inci_name", "inci").commit()
    assert world.sql("SELECT min(inci) AS name FROM gold_kcia_cosing_ingredients_current") == [{"name": "GLYCEROL"}]
    mapping.update_schema().rename_column("inci", "inci_name").commit()
    world.cli("run", "--batch-date", "2026-01-01")
    assert {row["inci_name"] for row in world.sql("FROM gold_product_ingredients")} == {"WATER", "GLYCEROL"}

    mapping.refresh().update_schema().rename_column("inci_name", "inci").commit()
    mapping.transaction().remove_properties("schema.name-mapping.default").commit_transaction()
    refusal = world.cli("sql", "FROM gold_kcia_cosing_ingredients_current", code=1).stderr
    assert "its column inci_name has no field id" in refusal


def test_the_retention_of_references_is_kept_and_honoured(world):
    world.publish("2026-01-01", [listing(1)])
    history = world.catalog().load_table("oliveyoung_db.oliveyoung_silver_history")
    first = history.current_snapshot().snapshot_id
    history.manage_snapshots().create_branch(first, "main", min_snapshots_to_keep=2).commit()
    history.manage_snapshots().create_tag(first, "passing", max_ref_age_ms=1).commit()
    fields = {"file_size_in_bytes": 1, "file_footer_size_in_bytes": 1, "blob_metadata": []}
    statistics = world.folder / history.location().removeprefix("file://") / "metadata/old.stats"
    statistics.write_text("?")
    with history.update_statistics() as update:
        update.set_statistics(StatisticsFile(snapshot_id=first, statistics_path=str(statistics), **fields))
    os.utime(statistics, (0, 0))
    for date in ["2026-01-04", "2026-01-07"]:
        world.publish(date, [listing(1)])

    world.cli("maintain", "--retain-days", "0")
    metadata = history.refresh().metadata
    assert {name: ref.min_snapshots_to_keep for name, ref in metadata.refs.items()} == {"main": 2}
    assert len(metadata.snapshots) == 2 and not metadata.statistics and not statistics.exists()


def test_doctor_names_a_table_that_a_batch_could_not_write(world):
    catalog = world.catalog()
    catalog.create_namespace("oliveyoung_db")
    catalog.create_table("oliveyoung_db.dq_metrics", pa.schema([("stage", TEXT)]), properties={"format-version": "1"})
    assert "dq_metrics is in Iceberg's format version 1" in world.cli("doctor", code=1).stdout
