//! Makes each program and image once, however many threads ask for it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Error, Result};

type Outcome<V> = OnceLock<Result<Arc<V>, String>>;

/// A cache that keeps failures too. Different keys are made in parallel.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<Outcome<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let outcome = Arc::clone(
            self.0
                .lock()
                .expect("nothing panics under this lock")
                .entry(key)
                .or_default(),
        );
        let made =
            outcome.get_or_init(|| make().map(Arc::new).map_err(|error| format!("{error:#}")));
        made.clone().map_err(Error::msg)
    }
}
