//! `seongbun._native`. The package's own modules give it its Python signatures.

mod engine;
mod messages;
mod values;

use pyo3::prelude::*;

/// A reading is many small strings.
#[cfg(feature = "wheel")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<engine::Engine>()?;
    messages::add_classes(module)
}
