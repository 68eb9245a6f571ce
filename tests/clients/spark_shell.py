"""A Spark that answers a JSON line for each that it reads. It runs in Spark's own environment."""

import json
import sys

from pyspark.sql import SparkSession

settings = {f"spark.{name}": value for name, value in json.loads(sys.argv[1]).items()}
spark = SparkSession.builder.config(map=settings).getOrCreate()
jvm, gateway = spark._jvm, spark.sparkContext._gateway


def sql(query):
    return [json.loads(row) for row in spark.sql(query).toJSON().collect()]


def add_equality_deletes(table, path, size, field_id, partition):
    """Spark's SQL writes only position deletes. Flink writes these."""
    table = jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, table)
    ids = gateway.new_array(jvm.int, 1)
    ids[0] = field_id
    file = jvm.org.apache.iceberg.FileMetadata.deleteFileBuilder(table.spec()).ofEqualityDeletes(ids)
    file = file.withPath(path).withFileSizeInBytes(size).withRecordCount(1).withPartitionPath(partition)
    table.newRowDelta().addDeletes(file.build()).commit()


for line in sys.stdin:
    name, *arguments = json.loads(line)
    try:
        answer = {"result": globals()[name](*arguments)}
    except Exception as error:
        answer = {"error": str(error)[:2000]}
    print("answer", json.dumps(answer), flush=True)
