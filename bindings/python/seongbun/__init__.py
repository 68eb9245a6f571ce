"""Reads, translates and checks cosmetics labels, in Korean and INCI. The ingredient lists are built in.

>>> reading = normalize("정제수, 글리세린, 리날룰", title="수분 크림")
>>> reading.ingredients[0].name, reading.complete, reading.allergens
('정제수', True, [Allergen(name='리날룰', presence='main_formula')])
"""

from pkgutil import extend_path

from ._client import Client, ServiceError
from ._matcher import Matcher
from ._native import (
    VERSION,
    Allergen,
    AnnexEntry,
    Aside,
    Avoided,
    Concentration,
    Declaration,
    Doubt,
    Entry,
    Facts,
    Finding,
    Formula,
    Ingredient,
    LabelCheck,
    ListEntry,
    Lookup,
    MarketCheck,
    Mention,
    Reading,
    Reference,
    TranslatedFormula,
    Translation,
    Unknown,
    Word,
)

# gRPC stubs that are generated from the protos are in a package of this name too.
__path__ = extend_path(__path__, __name__)
__version__ = VERSION

_built_in = Matcher()
normalize = _built_in.normalize
normalize_many = _built_in.normalize_many
lookup = _built_in.lookup
translate = _built_in.translate
translate_many = _built_in.translate_many
check = _built_in.check
check_many = _built_in.check_many

__all__ = [
    "Allergen",
    "AnnexEntry",
    "Aside",
    "Avoided",
    "Client",
    "Concentration",
    "Declaration",
    "Doubt",
    "Entry",
    "Facts",
    "Finding",
    "Formula",
    "Ingredient",
    "LabelCheck",
    "ListEntry",
    "Lookup",
    "MarketCheck",
    "Matcher",
    "Mention",
    "Reading",
    "Reference",
    "ServiceError",
    "TranslatedFormula",
    "Translation",
    "Unknown",
    "Word",
    "check",
    "check_many",
    "lookup",
    "normalize",
    "normalize_many",
    "translate",
    "translate_many",
]
