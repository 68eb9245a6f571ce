"""Read a label with the normalizer:  python examples/normalize.py '정제수, 리날룰' [WHAT TO AVOID ...]

First generate the client, beside this file:

    pip install grpcio grpcio-tools
    python -m grpc_tools.protoc -I proto --python_out=examples --grpc_python_out=examples \
        seongbun/normalizer/v1/normalizer.proto
"""

import os
import sys

import grpc
from seongbun.normalizer.v1 import normalizer_pb2 as messages
from seongbun.normalizer.v1.normalizer_pb2_grpc import NormalizerServiceStub


def main(label: str, avoid: list[str]) -> None:
    with grpc.insecure_channel(os.environ.get("SEONGBUN_NORMALIZER", "127.0.0.1:50051")) as channel:
        token = [("authorization", f"Bearer {os.environ.get('SEONGBUN_TOKEN', '')}")]
        reply = NormalizerServiceStub(channel).Normalize(
            messages.NormalizeRequest(text=label, avoid=avoid), metadata=token, timeout=10
        )
    for found in reply.ingredients:
        allergen = " (allergen)" if found.facts.allergen == messages.LISTED_YES else ""
        print(f"{label[found.start : found.end]} -> {found.name}, {found.facts.inci_name}{allergen}")
    for found in reply.avoided:
        print(f"Warning: it {'has' if found.certain else 'may have'} {found.name}")
    for piece in reply.unknown:
        print(f"{piece.text} is unknown")
    if not reply.complete:
        print("What is not listed may be in the product all the same", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
