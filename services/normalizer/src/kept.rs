//! Lets a process that starts the normalizer many times over, as the tests do, compile each version
//! of the reference data once. A version is the hash of its content, so nothing else is shared.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use seongbun_answers::Responder;
use seongbun_runtime::Result;

const VERSIONS_KEPT: usize = 6;

/// The last used first.
static KEPT: OnceLock<Mutex<VecDeque<Arc<Responder>>>> = OnceLock::new();

/// From now on, the last few versions outlive the services that compiled them.
pub fn keep_compiled_versions() {
    KEPT.get_or_init(Mutex::default);
}

pub fn or_compile(
    version: &str,
    compile: impl FnOnce() -> Result<Responder>,
) -> Result<Arc<Responder>> {
    let Some(kept) = KEPT.get() else {
        return compile().map(Arc::new);
    };
    let lock = || kept.lock().unwrap_or_else(PoisonError::into_inner);
    let is_wanted = |responder: &Arc<Responder>| responder.reference.version == version;
    let found = lock().iter().find(|kept| is_wanted(kept)).cloned();
    let responder = match found {
        Some(responder) => responder,
        None => Arc::new(compile()?),
    };
    let mut kept = lock();
    kept.retain(|other| !is_wanted(other));
    kept.push_front(responder.clone());
    kept.truncate(VERSIONS_KEPT);
    Ok(responder)
}
