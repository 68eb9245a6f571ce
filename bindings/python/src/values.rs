//! The fields of messages as Python values.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyList;
use seongbun_proto::Shared;

pub type Value<'py> = PyResult<Bound<'py, PyAny>>;

pub trait ToPython {
    fn to_python<'py>(&self, py: Python<'py>) -> Value<'py>;
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl ToPython for $type {
            fn to_python<'py>(&self, py: Python<'py>) -> Value<'py> {
                self.into_bound_py_any(py)
            }
        }
    )*};
}

plain!(bool, u32, f64, String);

impl<T: ToPython> ToPython for Option<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Value<'py> {
        match self {
            Some(value) => value.to_python(py),
            None => Ok(py.None().into_bound(py)),
        }
    }
}

impl<T: ToPython> ToPython for Vec<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Value<'py> {
        let items = self.iter().map(|item| item.to_python(py));
        Ok(PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
    }
}

impl<T: ToPython> ToPython for Shared<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Value<'py> {
        T::to_python(self, py)
    }
}

/// `main_formula` for the words `main formula`, and `None` for a value that is not set.
pub fn word(words: String) -> Option<String> {
    (words != "unspecified").then(|| words.replace(' ', "_"))
}
