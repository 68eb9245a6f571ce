# The protos in proto/seongbun/normalizer/v1 comment every field.

from typing import Any, Final, Literal, TypeAlias, final, type_check_only

from typing_extensions import Self

__all__ = [
    "VERSION",
    "Engine",
    "Reading",
    "Reference",
    "Formula",
    "Ingredient",
    "Concentration",
    "Facts",
    "AnnexEntry",
    "ListEntry",
    "Unknown",
    "Aside",
    "Mention",
    "Doubt",
    "Allergen",
    "Avoided",
    "Lookup",
    "Entry",
    "Translation",
    "TranslatedFormula",
    "Word",
    "LabelCheck",
    "MarketCheck",
    "Finding",
    "Declaration",
]

VERSION: Final[str]

_Amount: TypeAlias = Literal["within", "over", "depends", "other_unit"]
_Bound: TypeAlias = Literal["below", "at_most", "at_least", "above"]
_Cause: TypeAlias = Literal[
    "unknown_piece",
    "no_main_formula",
    "cut_off",
    "key_ingredients_only",
    "mentioned_outside",
    "weak_main_formula",
    "list_set_aside",
    "unclear_denial",
]
_Ground: TypeAlias = Literal[
    "outright",
    "conditional",
    "same_number",
    "unsure_reading",
    "limited",
    "not_permitted",
    "not_in_inventory",
    "not_identified",
    "group",
]
_Join: TypeAlias = Literal["name", "cosing_reference", "colour_index", "cas_number"]
_Kind: TypeAlias = Literal["allergens", "regulation", "family", "uv_filters", "inventory"]
_Listed: TypeAlias = Literal["yes", "no", "cannot_tell"]
_Mark: TypeAlias = Literal["unknown", "no_counterpart", "several", "unconfirmed"]
_Match: TypeAlias = Literal["exact", "former_name", "custom", "synonym", "corrected"]
_Outcome: TypeAlias = Literal["prohibited", "over_limit", "review", "not_sure", "restricted", "clear"]
_Presence: TypeAlias = Literal["main_formula", "other_formula", "mentioned"]
_Reason: TypeAlias = Literal[
    "header", "concentration", "annotation", "code", "footnote", "free_from", "prose", "repeat"
]
_Role: TypeAlias = Literal["main", "gift", "step", "option"]
_Status: TypeAlias = Literal["prohibited", "review", "restricted"]
_Structure: TypeAlias = Literal["empty", "single", "bundle", "hidden_bundle"]

# Text, title and brand.
_Label: TypeAlias = tuple[str, str, str]

@final
class Engine:
    def __new__(cls, files: list[tuple[str, bytes]], encoding: str) -> Self: ...
    def normalize(self, labels: list[_Label], avoid: list[str], omit_facts: bool) -> list[Reading]: ...
    def translate(self, labels: list[_Label], to: str) -> list[Translation]: ...
    def check(self, labels: list[_Label], markets: list[str], product_type: str) -> list[LabelCheck]: ...
    def lookup(self, query: str) -> Lookup: ...

@type_check_only
class _Message:
    def __new__(cls, encoded: bytes) -> Self: ...
    @classmethod
    def from_json(cls, text: str) -> Self: ...
    def to_json(self) -> str: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class Reading(_Message):
    id: Final[str]
    reference: Final[Reference]
    ingredients: Final[list[Ingredient]]
    unknown: Final[list[Unknown]]
    headers: Final[list[str]]
    other_formulas: Final[list[Formula]]
    asides: Final[list[Aside]]
    error: Final[str]
    complete: Final[bool]
    doubts: Final[list[Doubt]]
    mentions: Final[list[Mention]]
    allergens: Final[list[Allergen]]
    avoided: Final[list[Avoided]]
    structure: Final[_Structure | None]

@final
class Reference(_Message):
    version: Final[str]
    starter_only: Final[bool]
    annexes_loaded: Final[list[str]]
    matcher_version: Final[str]
    built_in_list: Final[bool]

@final
class Formula(_Message):
    headers: Final[list[str]]
    ingredients: Final[list[Ingredient]]
    unknown: Final[list[Unknown]]
    complete: Final[bool]
    role: Final[_Role]

@final
class Ingredient(_Message):
    name: Final[str]
    facts: Final[Facts | None]
    position: Final[int]
    start: Final[int]
    end: Final[int]
    text: Final[str]
    concentration: Final[Concentration | None]
    may_contain: Final[bool]
    alternatives: Final[list[str]]
    declared: Final[bool]
    match: Final[_Match]

@final
class Concentration(_Message):
    value: Final[float]
    unit: Final[str]
    bound: Final[_Bound | None]

@final
class Facts(_Message):
    kcia_code: Final[str]
    english_name: Final[str]
    inci_name: Final[str]
    cas_numbers: Final[list[str]]
    functions: Final[list[str]]
    allergen_source: Final[str]
    annex_entries: Final[list[AnnexEntry]]
    lists: Final[list[ListEntry]]
    allergen: Final[_Listed]
    eu_annex: Final[_Listed]

@final
class AnnexEntry(_Message):
    annex: Final[str]
    reference_number: Final[str]
    substance: Final[str]
    product_types: Final[str]
    limit: Final[str]
    conditions: Final[str]
    source: Final[str]
    join: Final[_Join]

@final
class ListEntry(_Message):
    list: Final[str]
    entry: Final[str]
    source: Final[str]
    limit: Final[str]
    conditional: Final[bool]
    kind: Final[_Kind]

@final
class Unknown(_Message):
    text: Final[str]
    start: Final[int]
    end: Final[int]
    suggestions: Final[list[str]]
    ambiguous: Final[bool]

@final
class Aside(_Message):
    text: Final[str]
    start: Final[int]
    end: Final[int]
    reason: Final[_Reason]

@final
class Mention(_Message):
    name: Final[str]
    text: Final[str]
    start: Final[int]
    end: Final[int]
    reason: Final[_Reason]

@final
class Doubt(_Message):
    text: Final[str]
    start: Final[int]
    end: Final[int]
    cause: Final[_Cause]

@final
class Allergen(_Message):
    name: Final[str]
    lists: Final[list[str]]
    presence: Final[_Presence]

@final
class Avoided(_Message):
    term: Final[str]
    name: Final[str]
    certain: Final[bool]
    presence: Final[_Presence]

@final
class Lookup(_Message):
    entries: Final[list[Entry]]
    suggestions: Final[list[str]]
    reference: Final[Reference]

@final
class Entry(_Message):
    name: Final[str]
    facts: Final[Facts]

@final
class Translation(_Message):
    id: Final[str]
    reference: Final[Reference]
    error: Final[str]
    to: Final[str]
    text: Final[str]
    words: Final[list[Word]]
    whole: Final[bool]
    complete: Final[bool]
    doubts: Final[list[Doubt]]
    other_formulas: Final[list[TranslatedFormula]]

@final
class TranslatedFormula(_Message):
    headers: Final[list[str]]
    text: Final[str]
    words: Final[list[Word]]
    role: Final[_Role]

@final
class Word(_Message):
    text: Final[str]
    start: Final[int]
    end: Final[int]
    name: Final[str]
    translation: Final[str]
    candidates: Final[list[str]]
    nano: Final[bool]
    may_contain: Final[bool]
    corrected: Final[bool]
    concentration: Final[Concentration | None]
    mark: Final[_Mark | None]

@final
class LabelCheck(_Message):
    id: Final[str]
    reference: Final[Reference]
    error: Final[str]
    complete: Final[bool]
    doubts: Final[list[Doubt]]
    markets: Final[list[MarketCheck]]

@final
class MarketCheck(_Message):
    market: Final[str]
    findings: Final[list[Finding]]
    allergens: Final[list[Declaration]]
    sources: Final[list[str]]
    notes: Final[list[str]]
    outcome: Final[_Outcome]

@final
class Finding(_Message):
    name: Final[str]
    reason: Final[str]
    text: Final[str]
    entry: Final[str]
    substance: Final[str]
    source: Final[str]
    date: Final[str]
    limit: Final[str]
    product_types: Final[str]
    conditional: Final[bool]
    concentration: Final[Concentration | None]
    status: Final[_Status]
    ground: Final[_Ground]
    presence: Final[_Presence]
    amount: Final[_Amount | None]

@final
class Declaration(_Message):
    name: Final[str]
    declare_as: Final[str]
    entry: Final[str]
    source: Final[str]
    presence: Final[_Presence]
