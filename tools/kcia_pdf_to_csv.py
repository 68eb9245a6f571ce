#!/usr/bin/env python3
"""Turn KCIA's PDF of standard names (별첨1. 표준화명칭목록) into a CSV file for `seongbun reference import`.

It needs pdfplumber:  pip install pdfplumber
"""

import argparse
import csv
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pdfplumber

HEADER = ["성분코드", "표준 성분명", "표준 영문명", "구명칭", "구영문명"]

# A wrapped line ends between words in English, and anywhere in Korean or after a dash or a slash.
BREAK_INSIDE_A_WORD = re.compile(r"(?<=[가-힣/|^-])\n|\n(?=[가-힣/|^-])")


def table_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row with its page's number."""
    with pdfplumber.open(path) as pdf:
        for page in pdf.pages:
            for table in page.extract_tables():
                yield from ((page.page_number, [cell or "" for cell in row]) for row in table)
            page.close()


def entries(path: Path) -> list[list[str]]:
    found: list[list[str]] = []
    for page, row in table_rows(path):
        code = row[0].strip()
        if len(row) == len(HEADER) and code.isdigit():
            found.append(row)
        elif len(row) == len(HEADER) and not code and found:
            # The rest of a row that the end of the page before has cut.
            found[-1] = [f"{start}\n{rest}" for start, rest in zip(found[-1], row, strict=True)]
        elif any(row) and "".join(code.split()) != HEADER[0]:
            print(f"page {page}: left out {row}", file=sys.stderr)
    return [[" ".join(BREAK_INSIDE_A_WORD.sub("", cell).split()) for cell in row] for row in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pdf", type=Path)
    parser.add_argument("csv", type=Path)
    arguments = parser.parse_args()
    rows = entries(arguments.pdf)
    if not rows:
        sys.exit(f"{arguments.pdf} has no ruled table with the columns {', '.join(HEADER)}")
    with arguments.csv.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])
    print(f"wrote {len(rows)} names to {arguments.csv}")


if __name__ == "__main__":
    main()
