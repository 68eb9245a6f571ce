#!/usr/bin/env python3
"""Build the built-in lists in data/ from their publishers' files.

Only facts are taken: names, numbers, functions, entry numbers and limits. Where a publisher has a
sentence, such as the condition of an entry, the result says only that there is one.
docs/reference-data.md says where to get each file.
"""

import argparse
import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

Row = dict[str, str]

ANNEXES = ["II", "III", "IV", "V", "VI"]
CAS_NUMBER = re.compile(r"(?<![\d-])(\d{2,7})-(\d\d)-(\d)(?![\d-])")
ANNEX_REFERENCE = re.compile(r"\b(II|III|IV|V|VI) ?/ ?(\d+[a-z]?)\b")
COLOUR_INDEX = re.compile(r"\bCI \d{5}(?::\d)?")
FIGURE = r"\d+(?:[.,]\d+)? ?(?:%|ppm|mg/kg)"

# A substance's name ends where one of these starts a condition.
EU_CONDITION = re.compile(
    r"[,;:(]?\s*\b(except|excepted|with (?:the )?exception|when|if|unless|other than|not otherwise|"
    r"as defined|any substance|all substances|including|containing (?:more|less)|"
    r"with (?:a )?(?:diameter|the free)|which|that)\b.*",
    re.IGNORECASE | re.DOTALL,
)
KOREAN_CONDITION = re.compile(r"다만|제외|초과|적합하지|경우|한함")
# The text of this footnote is lost. It exempts hair dyes that keep to 별표 2.
KOREAN_FOOTNOTE = re.compile(r"\s+\d\)$")

# A limit may count a part or a form of the substance, such as its acid, or the product after mixing.
BASIS = re.compile(
    r"(?:\( ?|calculated |% )as ([\w %-]+)|\((acid)\)|\(of (Hg)|(Retinol) Equivalent|(secondary amine) content"
)
KOREAN_BASIS = re.compile(r"(?:제품류?에|화장품에|[^가-힣]|^)((?:(?!제품|화장품)[가-힣])+?)으?로서")
RINSE_OFF_ONLY = re.compile(r"(only for )?rinse-off( products)?", re.IGNORECASE)
# The products that a Korean limit is for, by the words before its figure.
KOREAN_SCOPES = {"씻어내지 않는 제품": "leave-on", "씻어내는 제품": "rinse-off", "기타 ?제품": "other"}
# The files do not have their notice's date.
NOTICE_DATES = {"2026-19": "2026-03-18"}

# Rows of the MFDS list that stand for whatever is not listed. On a label they are headings.
NOT_INGREDIENTS = {"기타 성분"}

# Entries whose name on a label is in no column of the export.
EU_LABEL_NAMES = {"368": ["Eugenyl Acetate"]}


def tidy(text: str) -> str:
    return " ".join(text.replace("\xad", "").split())


def unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(item for item in map(tidy, items) if len(item) > 1))


def read(path: Path, first_header: str, encoding: str = "utf-8-sig") -> tuple[list[Row], str]:
    """The rows under the header that starts with `first_header`, and the text above it."""
    with path.open(encoding=encoding, newline="") as file:
        lines = list(csv.reader(file))
    start = next((place for place, line in enumerate(lines) if line and line[0].strip() == first_header), None)
    if start is None:
        raise SystemExit(f"{path}: no header starts with {first_header!r}")
    header = [name.split("[")[0].strip() for name in lines[start]]
    rows = [dict(zip(header, line, strict=False)) for line in lines[start + 1 :] if line]
    return rows, " ".join(cell for line in lines[:start] for cell in line)


def write_csv(path: Path, header: list[str], rows: Iterable[list[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def cas_numbers(text: str) -> list[str]:
    """Those whose check digit is right."""
    found = []
    for number in CAS_NUMBER.finditer(text):
        digits = reversed(number[1] + number[2])
        if sum(place * int(digit) for place, digit in enumerate(digits, 1)) % 10 == int(number[3]):
            found.append(number[0])
    return unique(found)


def split_at_commas(text: str) -> list[str]:
    """The export puts no space after a comma between names. One between locants is part of a name."""
    locant_comma = r"(?<![^\s,(-])(\d\d?'?),(?=\d\d?['(,-])|\b(N'?),(?=N\b)"
    protected = re.sub(locant_comma, lambda found: f"{found[1] or found[2]}\0", text)
    return [name.replace("\0", ",") for name in re.split(r",(?! \S)", protected)]


def mfds_ingredients(path: Path) -> Iterator[list[str]]:
    rows, _ = read(path, "No", encoding="cp949")
    for row in rows:
        # The export has a question mark for each syllable that CP949 lacks.
        if "?" in row["표준명"] or tidy(row["표준명"]) in NOT_INGREDIENTS:
            continue
        synonyms = "" if "?" in row["이명"] else row["이명"]
        english = row["영문명"].replace("?", "")
        yield [tidy(row["표준명"]), tidy(english), " ".join(cas_numbers(row["CASNO"])), tidy(synonyms)]


def annex_references(restriction: str) -> str:
    """Such as `III/366`. CosIng leaves some entries for the reader to consider, and so do we."""
    references = [f"{annex}/{number}" for annex, number in ANNEX_REFERENCE.findall(restriction)]
    if "consider" in restriction.lower():
        return " ".join(["consider", *unique(references)])
    return " ".join(unique(references))


def cosing_names(inventory: Path, more: Path) -> list[list[str]]:
    """Each of the two files has names that the other lacks."""
    by_name: dict[str, list[str]] = {}

    def add(name: str, usa_name: str, cas: str, restriction: str, functions: str) -> None:
        name = tidy(name).upper()
        usa_name = "" if tidy(usa_name).upper() == name else tidy(usa_name)
        known_functions = [function for function in unique(functions.upper().split(",")) if function != "NOT REPORTED"]
        row = [name, usa_name, " ".join(cas_numbers(cas)), annex_references(restriction), ";".join(known_functions)]
        earlier = by_name.get(name, row)
        by_name[name] = [first or second for first, second in zip(earlier, row, strict=True)]

    for row in read(inventory, "COSING Ref No")[0]:
        add(row["INCI name"], row["INCI USA name"], row["CAS No"], row["Restriction"], row["Function"])
    for row in read(more, "inci_name")[0]:
        add(row["inci_name"], "", row["cas_number"], "", row["function"])
    return [row for name, row in sorted(by_name.items()) if name]


def limit_figures(text: str) -> str:
    """The figures of a limit, each with the letter or numeral that the annex gives it."""
    tokens = re.findall(rf"\(?\b(?:[a-z]|i{{1,3}}|iv)\)|{FIGURE}", text)
    while tokens and tokens[-1].endswith(")"):
        tokens.pop()
    figures = " ".join(token if token.endswith(")") else token.replace(",", ".").replace(" %", "%") for token in tokens)
    return with_basis(figures, tidy(text))


def with_basis(figures: str, text: str) -> str:
    """Such as `0.15% (as F)`."""
    if figures and "after mixing" in text.lower():
        return f"{figures} (after mixing)"
    basis = BASIS.search(text) or KOREAN_BASIS.search(text.replace(" ", ""))
    if figures and basis:
        return f"{figures} (as {next(filter(None, basis.groups())).strip()})"
    return figures


def product_types(text: str) -> str:
    """The kinds of product that an entry names, if it does no more than name them."""
    kinds = unique(text.split("\n"))
    is_sentence = re.compile(r"\b(not|must|shall|may|except|exception|only|other than|excluding)\b", re.IGNORECASE)
    if any(len(kind.split()) > 10 or is_sentence.search(kind) for kind in kinds):
        return ""
    return "; ".join(kinds)


def first_of(row: Row, *starts: str) -> str:
    return next((cell for header, cell in row.items() if header.startswith(starts)), "")


def annex_entries(annex: str, path: Path) -> Iterator[list[str]]:
    rows, preamble = read(path, "Reference Number")
    updated = re.search(r"Last update: (\d\d)/(\d\d)/(\d{4})", preamble)
    if not updated:
        raise SystemExit(f"{path}: its title has no date of the last update")
    for row in rows:
        types = first_of(row, "Product Type")
        maximum = first_of(row, "Maximum")
        other = row.get("Other", "")
        warnings = first_of(row, "Wording")
        # Annex IV's export has these three one column to the right, but for rows that were revised lately.
        if annex == "IV" and not types.strip():
            types, maximum, other = maximum, other, ""
        if RINSE_OFF_ONLY.fullmatch(tidy(types or re.sub(FIGURE, "", maximum))):
            types = "Rinse-off products"
        printed = tidy(first_of(row, "Chemical name"))
        substance = EU_CONDITION.sub("", printed)
        glossary = re.split(r"[;\n]| / | \+ ", first_of(row, "Name of Common", "Colour index"))
        names = unique([*glossary, *split_at_commas(first_of(row, "Identified")), *COLOUR_INDEX.findall(printed)])
        is_limited = tidy(types) and not product_types(types)
        has_conditions = substance != printed or bool(is_limited or tidy(other + warnings))
        # An entry on a nanomaterial has the ordinary form's name on labels.
        has_conditions = has_conditions or "(nano)" in printed
        has_conditions = has_conditions or bool(re.sub(rf"{FIGURE}|\(?\w\)|\s", "", maximum))
        yield [
            annex,
            tidy(row["Reference Number"]),
            substance,
            "|".join(names),
            " ".join(cas_numbers(row["CAS Number"])),
            product_types(types),
            limit_figures(maximum),
            "yes" if has_conditions else "",
            f"{updated[3]}-{updated[2]}-{updated[1]}",
        ]


@dataclass
class Entry:
    """An entry of a file in data/lists."""

    entry: str
    names: list[str]
    cas: list[str] = field(default_factory=list)
    limit: str = ""
    conditional: bool = False


def write_list(path: Path, about: dict[str, str], entries: Iterable[Entry]) -> None:
    def toml(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    lines = ["# Built by tools/build_open_lists.py. NOTICE credits its publisher."]
    lines += [f"{key} = {toml(value)}" for key, value in about.items()]
    lines += ["entries = ["]
    for entry in entries:
        fields = ", ".join(f"{key} = {toml(value)}" for key, value in vars(entry).items() if value)
        lines.append(f"  {{ {fields} }},")
    path.write_text("\n".join([*lines, "]", ""]), encoding="utf-8")


def eu_allergens(path: Path) -> Iterator[Entry]:
    for row in read(path, "annex_iii_entry")[0]:
        number = row["annex_iii_entry"]
        # A slash joins two names, but also the parts of one plant.
        glossary = re.split(r";|, |/(?=cis-|trans-)", row["glossary_names"])
        glossary = [name for text in glossary for name in re.split(r"[()]", text)]
        names = [row["label_as"], *glossary, *split_at_commas(row["identified_ingredients"])]
        yield Entry(f"III/{number}", unique(EU_LABEL_NAMES.get(number, names)), cas_numbers(row["cas_no"]))


def korean_entry(row: Row) -> Entry:
    """The notice numbers no entry, so an entry goes by its name."""
    printed = tidy(row["ingredient_kor_name"]).replace("(신설 )", "")
    is_conditional = bool(KOREAN_CONDITION.search(printed) or KOREAN_FOOTNOTE.search(printed))
    name = KOREAN_FOOTNOTE.sub("", printed)
    name = re.sub(r"\s*\((?:다만|[^()]*(?:제외|경우|한함)).*", "", name)
    name = re.sub(r"^.*(?:초과하는|함유하고 있는|적합하지 않은) ", "", name)
    name = re.sub(r"\s*\(예 ?:.*|\s*┐.*|\([^()]*\*.*", "", name)
    substance = re.sub(r",? (?:및 )?그 (?:염|에스[텔터]|유도체|화합물).*", "", name)
    # In 글루타랄(펜탄-1,5-디알) each side is a name.
    sides = re.fullmatch(r"(.+?[가-힣\d]) ?\((.+)\)", substance)
    member = EU_CONDITION.sub("", row["chemical_name"])
    names = [member] if member else [substance, *(sides.groups() if sides else [])]
    return Entry(name, unique(names), cas_numbers(row["cas_no"]), conditional=is_conditional)


def korean_limit(row: Row) -> str:
    """Such as `rinse-off 1.0%; other 0.5%`. Where other products may have none, `other 0%`."""
    text = tidy(row["max_concentration"])
    figures = []
    for before, figure in re.findall(rf"(.*?)({FIGURE})", text):
        scope = next((word for words, word in KOREAN_SCOPES.items() if re.search(words, before)), "")
        figures.append(f"{scope} {figure.replace(' ', '')}")
    if figures and figures[0].startswith("rinse-off") and re.match("기타 제품에는 사용 ?금지", row["use_conditions"]):
        figures.append("other 0%")
    return with_basis("; ".join(unique(figures)), "after mixing" if row["category"] == "hair_dye" else text)


def korean_restricted(path: Path) -> Iterator[Entry]:
    for row in read(path, "source_row")[0]:
        entry = korean_entry(row)
        limit = row["max_concentration"]
        entry.limit = korean_limit(row)
        says_more = bool(re.sub(rf"{FIGURE}|\s", "", limit) or row["use_conditions"].strip())
        entry.conditional = entry.conditional or says_more
        yield entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="where the publishers' files are")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parent.parent / "data")
    arguments = parser.parse_args()

    def newest(pattern: str) -> Path:
        found: list[Path] = [path for folder in arguments.folders for path in folder.glob(pattern)]
        if not found:
            raise SystemExit(f"no file is named {pattern}")
        return max(found, key=lambda path: path.name)

    reference: Path = arguments.data / "reference"
    lists: Path = arguments.data / "lists"
    write_csv(
        reference / "mfds_ingredients.csv",
        ["표준명", "영문명", "CASNO", "이명"],
        mfds_ingredients(newest("mfds_ingredients_*.csv")),
    )
    write_csv(
        reference / "cosing_names.csv",
        ["INCI name", "INCI USA name", "CAS No", "Restriction", "Function"],
        cosing_names(newest("cosing_inventory_*.csv"), newest("cosing_inci_cas_function.csv")),
    )
    write_csv(
        reference / "eu_annexes.csv",
        ["annex", "number", "substance", "names", "cas", "product_types", "limit", "conditional", "updated"],
        (entry for annex in ANNEXES for entry in annex_entries(annex, newest(f"cosing_annex_{annex}.csv"))),
    )
    write_list(
        lists / "eu-allergens.toml",
        {
            "kind": "allergens",
            "title": "Fragrance allergens that EU labels must declare",
            "title_ko": "EU 표시 대상 알레르기 유발성분",
            "source": "Regulation (EC) No 1223/2009, Annex III, as amended by Regulation (EU) 2023/1545",
        },
        eu_allergens(newest("eu_fragrance_allergens.csv")),
    )
    prohibited = newest("mfds_prohibited_*.csv")
    number = prohibited.stem.split("_")[-1]
    if number not in NOTICE_DATES:
        raise SystemExit(f"add the date of notice {number} to NOTICE_DATES")
    notice = f"MFDS notice {number} of {NOTICE_DATES[number]}, 화장품 안전기준 등에 관한 규정"
    write_list(
        lists / "kr-prohibited.toml",
        {
            "kind": "regulation",
            "title": "Prohibited in Korea",
            "title_ko": "사용할 수 없는 원료",
            "source": f"{notice}, 별표 1",
        },
        map(korean_entry, read(prohibited, "source_row")[0]),
    )
    write_list(
        lists / "kr-restricted.toml",
        {
            "kind": "regulation",
            "title": "Restricted in Korea",
            "title_ko": "사용상의 제한이 필요한 원료",
            "source": f"{notice}, 별표 2",
        },
        korean_restricted(newest("mfds_restricted_*.csv")),
    )


if __name__ == "__main__":
    main()
