"""Run by test_python.py, beside the installed wheel. Prints how many labels every way agreed on."""

import json
import multiprocessing
import pickle
import sys

import grpc
import seongbun
from seongbun.normalizer.v1 import normalizer_pb2, normalizer_pb2_grpc

http, address, token = sys.argv[1:]
with open("labels.jsonl") as lines:
    rows = [json.loads(line) for line in lines]
texts, titles, brands = ([row.get(key) or "" for row in rows] for key in ("ingredients", "name", "brand"))
more = {"titles": titles, "brands": brands}
client = seongbun.Client(http, token)

readings = seongbun.normalize_many(texts, **more)
with open("command.jsonl") as lines:
    assert [seongbun.Reading.from_json(line) for line in lines] == readings
assert client.normalize_many(texts, **more) == readings
with grpc.insecure_channel(address) as channel:
    requests = (
        normalizer_pb2.NormalizeRequest(text=text, title=title, brand=brand)
        for text, title, brand in zip(texts, titles, brands, strict=True)
    )
    stub = normalizer_pb2_grpc.NormalizerServiceStub(channel)
    replies = stub.NormalizeStream(requests, metadata=[("authorization", f"Bearer {token}")])
    assert [seongbun.Reading(reply.SerializeToString()) for reply in replies] == readings
assert pickle.loads(pickle.dumps(readings)) == readings

assert client.translate_many(texts, **more) == seongbun.translate_many(texts, **more)
assert client.check_many(texts, **more) == seongbun.check_many(texts, **more)
assert client.lookup("리날룰") == seongbun.lookup("리날룰")

# A child that is forked after threads were used starts its own.
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(seongbun.normalize_many, [texts[:20]]).get(60) == seongbun.normalize_many(texts[:20])


def failure(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except (ValueError, TypeError, OSError) as error:
        return type(error), str(error)
    raise AssertionError(f"{call} did not fail")


for method, arguments, options in [
    ("normalize", ["가" * 100_000], {}),
    ("normalize", ["정제수"], {"avoid": "없는성분"}),
    ("normalize_many", ["정제수"], {}),
    ("normalize_many", [["정제수"]], {"titles": []}),
    ("check", ["정제수", "cn"], {}),
    ("lookup", [""], {}),
]:
    here, there = (failure(getattr(reader, method), *arguments, **options) for reader in (seongbun, client))
    assert here == there, (here, there)
kind, message = failure(seongbun.Client(http, "hunter2").lookup, "리날룰")
assert kind is seongbun.ServiceError and "token" in message and "hunter2" not in message
print(len(readings))
