"""The Airflow DAGs of the product pipeline."""

from datetime import timedelta

from airflow.sdk import DAG, Param, chain
from seongbun_operators import CallOperator, StageOperator

RETRIES = {"retries": 2, "retry_delay": timedelta(minutes=2)}
STAGES = {
    "sync_reference": "STAGE_REFERENCE",
    "bronze_to_silver": "STAGE_SILVER",
    "silver_to_gold": "STAGE_GOLD",
    "neo4j_incremental": "STAGE_GRAPH",
}


def switch(description: str) -> Param:
    return Param(False, type="boolean", description=description)


with DAG(
    "oliveyoung_pipeline",
    description='One batch. The crawl DAG triggers it with {"batch_date": "YYYY-MM-DD"}.',
    max_active_runs=1,
    default_args=RETRIES,
    params={
        "batch_date": Param("", type="string", description="YYYY-MM-DD"),
        "gate": Param("enforce", enum=["enforce", "skip", ""]),
        "accept_changed_input": switch("Go on although published input has changed"),
        "allow_shrink": switch("Go on although Silver or a large category would halve"),
        "confirm_removals": switch("Go on although over a third of the graph's products would be removed"),
    },
):
    chain(
        *(
            StageOperator(task_id=task, stage=stage, batch_date="{{ params.batch_date }}")
            for task, stage in STAGES.items()
        )
    )

with DAG(
    "oliveyoung_backfill",
    description="Reprocesses an old crawl into history. It is a dry run unless applied and confirmed.",
    max_active_runs=1,
    params={
        "source_run_id": Param("", type="string", description="The crawl, such as 20260727"),
        "batch_date": Param(None, type=["null", "string"], description="Only if the crawl's metrics do not settle it"),
        "apply": switch("Write"),
        "confirm_source_run_id": Param(None, type=["null", "string"], description="The crawl's id again, to apply"),
        "allow_incomplete": switch("Go on despite unlisted files and wrong counts"),
    },
):
    CallOperator(task_id="backfill", method="Backfill")

with DAG("oliveyoung_graph_export", description="Writes the graph's bulk CSV.", default_args=RETRIES):
    CallOperator(task_id="silver_to_neo4j_csv", method="ExportGraph")

with DAG(
    "seongbun_maintenance",
    description="Expires snapshots, compacts small files and deletes unreferenced ones.",
    schedule="@weekly",
    catchup=False,
    # It is refused while a batch runs.
    default_args={"retries": 6, "retry_delay": timedelta(minutes=10)},
    params={"dry_run": switch("Only report"), "retain_days": Param(30, type="integer", minimum=0)},
):
    CallOperator(task_id="maintain", method="Maintain")
