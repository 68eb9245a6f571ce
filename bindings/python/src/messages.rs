//! The service's messages as read-only Python classes.
//!
//! A field becomes a Python value when it is asked for, so a reading that is only asked whether it
//! is complete costs no more than that.

use prost::Message;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use seongbun_proto::normalizer::v1 as proto;

use crate::values::{ToPython, Value, word};

pub fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// `shown` are the fields in `repr`.
macro_rules! classes {
    ($($class:ident($message:ident) {
        fields: $($field:ident),*;
        enums: $($enum:ident),*;
        shown: $($shown:ident),*;
    })*) => {
        pub fn add_classes(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_class::<$class>()?;)*
            Ok(())
        }

        $(
            #[pyclass(frozen, eq, module = "seongbun")]
            #[derive(PartialEq)]
            pub struct $class(pub proto::$message);

            impl ToPython for proto::$message {
                fn to_python<'py>(&self, py: Python<'py>) -> Value<'py> {
                    // A field that is new in the proto does not compile until it is listed.
                    let Self { $($field: _,)* $($enum: _,)* } = self;
                    $class(self.clone()).into_bound_py_any(py)
                }
            }

            #[pymethods]
            impl $class {
                $(
                    #[getter]
                    fn $field<'py>(&self, py: Python<'py>) -> Value<'py> {
                        self.0.$field.to_python(py)
                    }
                )*

                $(
                    #[getter]
                    fn $enum(&self) -> Option<String> {
                        word(self.0.$enum().word())
                    }
                )*

                /// From its protobuf encoding.
                #[new]
                fn new(encoded: &[u8]) -> PyResult<Self> {
                    Message::decode(encoded).map(Self).map_err(value_error)
                }

                /// From the JSON of the HTTP routes.
                #[classmethod]
                fn from_json(_: &Bound<'_, PyType>, text: &str) -> PyResult<Self> {
                    serde_json::from_str(text).map(Self).map_err(value_error)
                }

                /// As the JSON of the HTTP routes.
                fn to_json(&self) -> PyResult<String> {
                    serde_json::to_string(&self.0).map_err(value_error)
                }

                /// That JSON, as dicts and lists.
                fn to_dict<'py>(&self, py: Python<'py>) -> Value<'py> {
                    py.import("json")?.call_method1("loads", (self.to_json()?,))
                }

                fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
                    (py.get_type::<Self>(), (self.0.encode_to_vec(),))
                }

                fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
                    let fields = [$(
                        format!("{}={}", stringify!($shown), this.getattr(stringify!($shown))?.repr()?)
                    ),*];
                    Ok(format!("{}({})", stringify!($class), fields.join(", ")))
                }
            }
        )*
    };
}

classes! {
    Reading(NormalizeResponse) {
        fields: id, reference, ingredients, unknown, headers, other_formulas, asides, error,
            complete, doubts, mentions, allergens, avoided;
        enums: structure;
        shown: complete, ingredients, allergens;
    }
    Reference(Reference) {
        fields: version, starter_only, annexes_loaded, matcher_version, built_in_list;
        enums:;
        shown: version;
    }
    Formula(Formula) {
        fields: headers, ingredients, unknown, complete;
        enums: role;
        shown: role, ingredients;
    }
    Ingredient(Ingredient) {
        fields: name, facts, position, start, end, text, concentration, may_contain, alternatives,
            declared;
        enums: r#match;
        shown: name;
    }
    Concentration(Concentration) {
        fields: value, unit;
        enums: bound;
        shown: value, unit, bound;
    }
    Facts(Facts) {
        fields: kcia_code, english_name, inci_name, cas_numbers, functions, allergen_source,
            annex_entries, lists;
        enums: allergen, eu_annex;
        shown: inci_name, functions;
    }
    AnnexEntry(AnnexEntry) {
        fields: annex, reference_number, substance, product_types, limit, conditions, source;
        enums: join;
        shown: annex, reference_number;
    }
    ListEntry(ListEntry) {
        fields: list, entry, source, limit, conditional;
        enums: kind;
        shown: list, entry;
    }
    Unknown(Unknown) {
        fields: text, start, end, suggestions, ambiguous;
        enums:;
        shown: text;
    }
    Aside(Aside) {
        fields: text, start, end;
        enums: reason;
        shown: text, reason;
    }
    Mention(Mention) {
        fields: name, text, start, end;
        enums: reason;
        shown: name, reason;
    }
    Doubt(Doubt) {
        fields: text, start, end;
        enums: cause;
        shown: cause, text;
    }
    Allergen(Allergen) {
        fields: name, lists;
        enums: presence;
        shown: name, presence;
    }
    Avoided(Avoided) {
        fields: term, name, certain;
        enums: presence;
        shown: term, name, certain;
    }
    Lookup(LookUpResponse) {
        fields: entries, suggestions, reference;
        enums:;
        shown: entries, suggestions;
    }
    Entry(Entry) {
        fields: name, facts;
        enums:;
        shown: name;
    }
    Translation(Translation) {
        fields: id, reference, error, to, text, words, whole, complete, doubts, other_formulas;
        enums:;
        shown: whole, text;
    }
    TranslatedFormula(TranslatedFormula) {
        fields: headers, text, words;
        enums: role;
        shown: role, text;
    }
    Word(Word) {
        fields: text, start, end, name, translation, candidates, nano, may_contain, corrected,
            concentration;
        enums: mark;
        shown: text, translation, mark;
    }
    LabelCheck(LabelCheck) {
        fields: id, reference, error, complete, doubts, markets;
        enums:;
        shown: complete, markets;
    }
    MarketCheck(MarketCheck) {
        fields: market, findings, allergens, sources, notes;
        enums: outcome;
        shown: market, outcome, findings;
    }
    Finding(Finding) {
        fields: name, reason, text, entry, substance, source, date, limit, product_types,
            conditional, concentration;
        enums: status, ground, presence, amount;
        shown: name, status, entry;
    }
    Declaration(Declaration) {
        fields: name, declare_as, entry, source;
        enums: presence;
        shown: declare_as, presence;
    }
}
