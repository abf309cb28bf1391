//! What the page calls each id.

use crate::collections::HashMap;

#[derive(Default)]
pub(super) struct Names {
    by_id: HashMap<u64, String>,
    ids: HashMap<String, u64>,
}

impl Names {
    pub fn new(names: impl IntoIterator<Item = (u64, String)>) -> Self {
        let by_id: HashMap<_, _> = names.into_iter().collect();
        let ids = by_id.iter().map(|(&id, name)| (name.clone(), id)).collect();
        Self { by_id, ids }
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn given(&self, id: u64) -> Option<&str> {
        self.by_id.get(&id).map(String::as_str)
    }

    /// An id with no name goes by its number.
    pub fn of(&self, id: u64) -> String {
        self.given(id).map_or_else(|| id.to_string(), str::to_owned)
    }

    /// The id that the page calls `name`. `07` and `7.0` are both the number 7.
    pub fn find(&self, name: &str) -> Option<u64> {
        if let Some(&id) = self.ids.get(name) {
            return Some(id);
        }
        let (whole, fraction) = name.split_once('.').unwrap_or((name, ""));
        let number: i128 =
            whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))?;
        if let Some(&id) = self.ids.get(&number.to_string()) {
            return Some(id);
        }
        u64::try_from(number).ok().filter(|id| !self.by_id.contains_key(id))
    }
}
