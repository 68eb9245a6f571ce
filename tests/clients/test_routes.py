"""dq-api's routes, and the Grafana queries that use them."""

import functools
import json
import re
import time
from datetime import UTC, datetime, timedelta
from urllib.request import Request, urlopen

import yaml
from worlds import HOSTILE, READ, ROOT, listing

GRAFANA = ROOT / "deploy/grafana"


def test_the_routes_of_the_existing_dashboards(served):
    silver = {"stage": "bronze_to_silver", "metric": "silver_ok"}
    assert served.get("/health") == (200, {"status": "ok", "table": "oliveyoung_db.dq_metrics"})
    _, latest = served.get("/dq/latest", **silver)
    assert latest.keys() == {"metric_value", "batch_date", "run_id", "target_table", "created_at"}
    assert (latest["metric_value"], latest["batch_date"]) == (19, "2026-03-11")
    assert [point["metric_value"] for point in served.get("/dq/series", **silver)[1]] == [17, 18, 19]
    moment = int(datetime.fromisoformat(latest["created_at"]).timestamp() * 1000)
    assert len(served.get("/dq/series", **silver, **{"from": moment, "to": moment})[1]) == 1
    assert [len(row) for row in served.get("/dq/rows", limit=2)[1]] == [7, 7]
    assert served.get("/dq/freshness", stage="crawl")[1][0].keys() == {"stage", "last_run_at", "age_hours"}
    assert served.get("/dq/pipeline-lag")[1][0].keys() == {"crawl_last_run", "silver_last_run", "lag_hours"}
    types = served.get("/dq/error-types")[1]
    assert (types["status"], types["types"]["OPTION_BUNDLE_REJECTED"]) == ("ok", 1)

    assert served.get("/dq/latest", stage="crawl", metric="none") == (404, {"detail": "crawl has no value of none"})
    for path, query in [
        ("latest", {}),
        ("series", silver | {"days": 366}),
        ("rows", {"limit": 0}),
        ("rows", {"to": "noon"}),
    ]:
        assert served.get(f"/dq/{path}", **query)[0] == 422


def test_a_drill_down_is_paged_and_keeps_hostile_text_as_text(served):
    pages = [served.get("/dq/products", limit=10, offset=offset)[1] for offset in (0, 10)]
    assert [(page["total"], len(page["items"])) for page in pages] == [(19, 10), (19, 9)]
    assert len({row["product_id"] for page in pages for row in page["items"]}) == 19
    (product,) = served.get("/dq/products", search=HOSTILE)[1]["items"]
    assert (product["product_brand"], product["product_name_raw"]) == (HOSTILE, HOSTILE)
    assert served.get("/dq/rejections", search=HOSTILE, error_type="INCOMPLETE_DATA_REJECTED")[1]["total"] == 1
    (change, *_) = served.get("/dq/changes", batch_date="2026-03-08", search="장벽")[1]["items"]
    assert change["ingredients_removed"] == ["향료", "리날룰", "리모넨"]
    assert served.get("/dq/product-history", product_id=change["product_id"])[1]["total"] == 3
    assert served.get("/dq/unknown-pieces", batch_date="2026-03-05")[1]["items"][0]["piece"] == "새벽이슬추출물"
    assert served.sql("SELECT count(*) AS n FROM oliveyoung_silver_current WHERE product_brand LIKE '%DROP'") == [
        {"n": 1}
    ]


def test_rows_that_the_crawler_appends_are_seen_and_an_odd_batch_is_flagged(world):
    world.publish("2026-01-01", [listing(1)])
    world.serve()
    assert world.get("/dq/freshness", stage="crawl") == (200, [])
    world.append_metrics("2026-01-04", "crawl", {"products_total": 9})
    assert world.get("/dq/latest", stage="crawl", metric="products_total")[1]["metric_value"] == 9
    for day in range(1, 7):
        world.append_metrics(
            f"2026-02-0{day}", "bronze_to_silver", {"silver_ok": 3000 + day}, datetime.now(UTC) - timedelta(days=1)
        )
    assert "silver_ok is 2, and usually about 3,00" in world.publish("2026-03-01", [listing(1), listing(2)]).stdout


def answer(served, query, variables):
    """What Infinity's backend parser would make of a query."""
    assert (query["parser"], query["datasource"]["uid"]) == ("backend", "dq-api")
    parameters = {
        item["key"]: re.sub(r"\$\{(\w+)\}", lambda name: variables[name[1]], item["value"])
        for item in query["url_options"]["params"]
    }
    status, body = served.get(query["url"], **parameters)
    assert status == 200, (query["url"], parameters, body)
    rows = functools.reduce(dict.get, filter(None, query["root_selector"].split(".")), body)
    rows = rows if isinstance(rows, list) else [rows]
    assert rows, (query["url"], parameters)
    for column in query["columns"]:
        values = [row[column["selector"]] for row in rows]
        if column["type"] == "number":
            assert all(isinstance(value, int | float) for value in values), column
        elif column["type"] == "timestamp":
            assert all(datetime.fromisoformat(value).tzinfo for value in values), column
    return {column["text"] for column in query["columns"]}


def test_each_panel_and_variable_gets_the_fields_that_it_uses(served):
    now = int(time.time() * 1000)
    variables = {
        "__timeFrom": str(now - 86_400_000),
        "__timeTo": str(now),
        "batch_date": "2026-03-08",
        "error_type": "",
    }
    dashboards = [json.loads(path.read_text()) for path in GRAFANA.glob("dashboards/*.json")]
    assert sum(len(dashboard["panels"]) for dashboard in dashboards) >= 15
    for dashboard in dashboards:
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                answer(served, variable["query"]["infinityQuery"], variables)
        for panel in dashboard["panels"]:
            fields = set().union(*(answer(served, target, variables) for target in panel["targets"]))
            links = json.dumps(panel["fieldConfig"])
            assert set(re.findall(r"__data\.fields\.(\w+)", links)) <= fields, panel["title"]
            assert set(re.findall(r"/d/([\w-]+)", links)) <= {other["uid"] for other in dashboards}


def test_each_alert_gets_one_number_and_has_its_threshold(served):
    (group,) = yaml.safe_load((GRAFANA / "alerting/seongbun.yaml").read_text())["groups"]
    found = []
    for rule in group["rules"]:
        query, threshold = (step["model"] for step in rule["data"])
        (field,) = answer(served, query, {})
        evaluator = threshold["conditions"][0]["evaluator"]
        found.append((field, evaluator["type"], evaluator["params"], rule["labels"]["severity"]))
    assert found == [
        ("age_hours", "gt", [120], "warning"),
        ("lag_hours", "gt", [1], "warning"),
        ("match_rate", "lt", [0.95], "warning"),
        ("error_rate", "gt", [0.7], "warning"),
        ("gate_status", "within_range", [0.5, 1.5], "warning"),
        ("gate_status", "within_range", [1.5, 2.5], "critical"),
    ]


def test_no_alert_fires_on_a_new_lake(world):
    world.serve()
    (group,) = yaml.safe_load((GRAFANA / "alerting/seongbun.yaml").read_text())["groups"]
    for rule in group["rules"]:
        query, threshold = (step["model"] for step in rule["data"])
        status, body = world.get(
            query["url"], **{item["key"]: item["value"] for item in query["url_options"]["params"]}
        )
        assert status == 200 and rule["noDataState"] == "OK", rule["title"]
        evaluator = threshold["conditions"][0]["evaluator"]
        for row in body if isinstance(body, list) else [body]:
            value, limit = row[query["columns"][0]["selector"]], evaluator["params"][0]
            assert value is None or (value >= limit if evaluator["type"] == "lt" else value <= limit), rule["title"]


def test_the_questions_have_routes_and_files(served):
    status, found = served.get("/dq/find?with=panthenol&with=Water&without=fragrance&doubtful=true")
    assert (status, found["total"], len(found["doubtful"])) == (200, 2, found["doubtful_total"])
    assert served.get("/dq/find", witout="리날룰")[1]["detail"].startswith("witout: it is none of")
    assert served.get("/dq/find", without="parabns")[0] == 422
    assert served.get("/dq/find", token=None)[0] == 401
    assert served.get("/dq/find", format="csv")[1].startswith("\ufeffmatches,")
    assert served.get("/dq/similar", product="S0001")[1]["products"]
    assert served.get("/dq/compare", a="S0001", b="S0004")[1]["ingredients"]
    assert served.get("/dq/ingredient", name="cica")[1]["members"]
    assert served.get("/dq/rising", **{"from": "2026-03-05"})[1]["falling"]
    assert served.get("/dq/reformulations", batch_date="2026-03-08")[1]["products"][0]["allergens_added"] == ["시트랄"]

    headers = {"authorization": f"Bearer {READ}", "content-type": "application/json"}
    body = json.dumps({"label": "정제수, 글리세린, 판테놀"}).encode()
    with urlopen(Request(f"http://{served.http}/dq/similar?format=xlsx", body, headers)) as reply:
        assert "spreadsheetml" in reply.headers["content-type"] and reply.read(2) == b"PK"
