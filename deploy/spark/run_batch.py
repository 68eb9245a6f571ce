"""Runs a batch with its listings spread over Spark's executors. docs/deployment.md has the command.

Spark holds no rule. The coordinator takes the lease and has the gate stage Bronze. The executors send those rows to the
Silver writers in Arrow batches, and write the verdicts to an Iceberg table. The Silver writer then deduplicates, audits
and commits, as in any batch.

The stubs come from: python -m grpc_tools.protoc -I proto --python_out=DIR --grpc_python_out=DIR proto/seongbun/*/v1/*
"""

import argparse
import os
import queue
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
import pyarrow as pa
from pyspark.sql import SparkSession, functions
from pyspark.sql.pandas.types import to_arrow_schema
from seongbun.coordinator.v1 import coordinator_pb2, coordinator_pb2_grpc
from seongbun.silver_writer.v1 import silver_writer_pb2, silver_writer_pb2_grpc

FLAGS = ("skip_gate", "accept_changed_input", "allow_shrink", "confirm_removals")
EXIT_CODES = {"OUTCOME_DONE": 0, "OUTCOME_NOTHING_TO_DO": 0, "OUTCOME_BLOCKED": 99}
OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
]
TRANSIENT = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED}
ROWS_PER_TASK = 100_000
MAX_BATCH_BYTES = 32 << 20


@dataclass
class Services:
    """How the driver and the executors reach seongbun."""

    silver_writers: list[str]
    token: str = field(repr=False)
    authority: bytes | None

    def channel(self, address: str) -> Any:
        if self.authority:
            return grpc.secure_channel(address, grpc.ssl_channel_credentials(self.authority), OPTIONS)
        return grpc.insecure_channel(address, OPTIONS)

    @property
    def metadata(self) -> list[tuple[str, str]]:
        return [("authorization", f"Bearer {self.token}")]

    def judge(self, names: dict[str, str], listings: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        """Judging writes nothing, so a call that fails is made again, to any replica."""
        if listings.nbytes > MAX_BATCH_BYTES and (half := len(listings) // 2):
            yield from self.judge(names, listings[:half])
            yield from self.judge(names, listings[half:])
            return
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, listings.schema) as writer:
            writer.write_batch(listings)
        request = silver_writer_pb2.JudgeRequest(listings=sink.getvalue().to_pybytes(), **names)
        for attempt in range(8):
            try:
                with self.channel(random.choice(self.silver_writers)) as channel:
                    reply = silver_writer_pb2_grpc.SilverWriterServiceStub(channel).Judge(
                        request, metadata=self.metadata
                    )
                break
            except grpc.RpcError as error:
                if error.code() not in TRANSIENT or attempt == 7:
                    raise RuntimeError(error.details()) from None
                time.sleep(0.1 * 2**attempt)
        yield from pa.ipc.open_stream(reply.judged)


def spread(spark: SparkSession, services: Services, catalog: str, work: Any) -> int:
    """Gives the id of the snapshot that has the verdicts."""
    table = f"{catalog}.{work.table}"
    names = {name: getattr(work, name) for name in ("batch_date", "batch_job", "reference_version")}
    schema = spark.table(table).schema
    arrow_schema = to_arrow_schema(schema)

    def judge(batches: Any) -> Iterator[pa.RecordBatch]:
        return (judged.cast(arrow_schema) for listings in batches for judged in services.judge(names, listings))

    listings = spark.read.parquet(*(file.replace("s3://", "s3a://", 1) for file in work.files))
    tasks = max(spark.sparkContext.defaultParallelism, work.rows // ROWS_PER_TASK)
    # A hash of the content spreads the rows evenly, and alike on every try of a task.
    judged = listings.repartition(tasks, "content").mapInArrow(judge, schema)
    judged.writeTo(table).option("snapshot-property.batch-job", work.batch_job).overwrite(functions.lit(True))
    snapshots = spark.table(f"{table}.snapshots").where(functions.col("summary")["batch-job"] == work.batch_job)
    return int(snapshots.orderBy("committed_at").collect()[-1].snapshot_id)


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs a batch on Spark. SEONGBUN_TOKEN is a write token.")
    parser.add_argument("--batch-date", required=True)
    parser.add_argument("--coordinator", required=True, metavar="HOST:PORT")
    parser.add_argument("--silver-writer", metavar="HOST:PORT,...", help="default: the coordinator's address")
    parser.add_argument("--catalog", default="seongbun", help="the name of the lake's catalog in Spark")
    parser.add_argument("--tls-ca", type=Path, help="the certificate that signed the services'")
    for flag in FLAGS:
        parser.add_argument("--" + flag.replace("_", "-"), action="store_true")
    options = parser.parse_args()
    writers = (options.silver_writer or options.coordinator).split(",")
    services = Services(writers, os.environ.get("SEONGBUN_TOKEN", ""), options.tls_ca and options.tls_ca.read_bytes())
    spark = SparkSession.builder.appName(f"seongbun {options.batch_date}").getOrCreate()

    steps: queue.SimpleQueue[Any] = queue.SimpleQueue()
    batch = {name: getattr(options, name) for name in ("batch_date", *FLAGS)}
    steps.put(coordinator_pb2.SpreadBatchRequest(batch=batch))
    with services.channel(options.coordinator) as channel:
        coordinator = coordinator_pb2_grpc.CoordinatorServiceStub(channel)
        for event in coordinator.SpreadBatch(iter(steps.get, None), metadata=services.metadata):
            if event.HasField("work"):
                snapshot = spread(spark, services, options.catalog, event.work)
                steps.put(coordinator_pb2.SpreadBatchRequest(judged_snapshot=snapshot))
            elif event.HasField("summary"):
                print(*event.summary.warnings, *event.summary.anomalies, event.summary.message, sep="\n")
                return EXIT_CODES.get(coordinator_pb2.Outcome.Name(event.summary.outcome), 1)
            elif text := event.note or event.stage.detail:
                print(text, flush=True)
    raise RuntimeError("the coordinator ended the stream early")


if __name__ == "__main__":
    sys.exit(main())
