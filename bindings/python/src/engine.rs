//! The reference data in this process.

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use seongbun_answers::{AvoidList, CheckOptions, Language, Responder};
use seongbun_proto::normalizer::v1::{LabelText, NormalizeRequest};
use seongbun_reference::files::UserFile;

use crate::messages::{LabelCheck, Lookup, Reading, Translation, value_error};

/// Fewer labels take less time than starting threads does.
const FEWEST_FOR_THREADS: usize = 16;

/// Text, title and brand.
type Label = (PyBackedStr, PyBackedStr, PyBackedStr);

#[pyclass(frozen, module = "seongbun._native")]
pub struct Engine(Responder);

#[pymethods]
impl Engine {
    /// Each file is its name and its content.
    #[new]
    fn new(py: Python<'_>, files: Vec<(String, PyBackedBytes)>, encoding: &str) -> PyResult<Self> {
        let files = files.iter().map(|(name, content)| UserFile {
            name,
            content,
            encoding: if is_always_utf8(name) { "" } else { encoding },
        });
        let files: Vec<UserFile> = files.collect();
        py.detach(|| Responder::from_files(&files))
            .map(Self)
            .map_err(value_error)
    }

    fn normalize(
        &self,
        py: Python<'_>,
        labels: Vec<Label>,
        avoid: Vec<String>,
        omit_facts: bool,
    ) -> PyResult<Vec<Reading>> {
        py.detach(|| {
            let avoid = AvoidList::new(&self.0, &avoid).map_err(value_error)?;
            each(
                &labels,
                |LabelText {
                     text, title, brand, ..
                 }| {
                    let request = NormalizeRequest {
                        text,
                        title,
                        brand,
                        omit_facts,
                        ..NormalizeRequest::default()
                    };
                    Reading(self.0.answer(&request, &avoid))
                },
            )
        })
    }

    fn translate(
        &self,
        py: Python<'_>,
        labels: Vec<Label>,
        to: &str,
    ) -> PyResult<Vec<Translation>> {
        let to = Language::parse(to).map_err(value_error)?;
        py.detach(|| {
            each(&labels, |label| {
                Translation(self.0.translate_in_batch(&label, to))
            })
        })
    }

    fn check(
        &self,
        py: Python<'_>,
        labels: Vec<Label>,
        markets: Vec<String>,
        product_type: &str,
    ) -> PyResult<Vec<LabelCheck>> {
        let options = CheckOptions::new(&self.0, &markets, product_type).map_err(value_error)?;
        py.detach(|| {
            each(&labels, |label| {
                LabelCheck(self.0.check_in_batch(&label, &options))
            })
        })
    }

    fn lookup(&self, py: Python<'_>, query: &str) -> PyResult<Lookup> {
        py.detach(|| self.0.look_up(query))
            .map(Lookup)
            .map_err(value_error)
    }
}

fn is_always_utf8(file_name: &str) -> bool {
    let name = file_name.to_lowercase();
    name.ends_with(".json") || name.ends_with(".toml")
}

/// On all cores, in order. The threads end with the call: a forked process would wait for ever on
/// those of a pool that was kept.
fn each<T: Send>(labels: &[Label], answer: impl Fn(LabelText) -> T + Sync) -> PyResult<Vec<T>> {
    let answer = |(text, title, brand): &Label| {
        answer(LabelText {
            text: text.to_string(),
            title: title.to_string(),
            brand: brand.to_string(),
            id: String::new(),
        })
    };
    if labels.len() < FEWEST_FOR_THREADS {
        return Ok(labels.iter().map(answer).collect());
    }
    let pool = ThreadPoolBuilder::new()
        .build()
        .map_err(std::io::Error::other)?;
    Ok(pool.install(|| labels.par_iter().map(answer).collect()))
}
