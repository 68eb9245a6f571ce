//! A file lock in the home folder, which the system frees when its process dies.
//!
//! It lets the next process of that home take a dead holder's lease at once, and not when that
//! expires.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;

pub enum HomeLock {
    Held {
        /// Names the home folder.
        id: String,
        _file: File,
    },
    HeldByAnother,
    /// The home folder cannot be written, which costs only the quick takeover.
    Unavailable,
}

impl HomeLock {
    pub fn take(home: &Path, lease: &str) -> Self {
        Self::try_take(home, lease).unwrap_or(Self::Unavailable)
    }

    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Held { id, .. } => Some(id),
            Self::HeldByAnother | Self::Unavailable => None,
        }
    }

    fn try_take(home: &Path, lease: &str) -> io::Result<Self> {
        std::fs::create_dir_all(home)?;
        let path = home.join(format!("{lease}.lock"));
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(Self::HeldByAnother),
            other => other?,
        }
        let mut id = String::new();
        file.read_to_string(&mut id)?;
        if id.is_empty() {
            id = uuid::Uuid::new_v4().to_string();
            file.write_all(id.as_bytes())?;
        }
        Ok(Self::Held { id, _file: file })
    }
}
