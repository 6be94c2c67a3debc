//! Info objects: hints as keys and values, in the order in which they were first set.

use crate::{Result, ensure, error};

/// The longest key, in bytes.
pub const MAX_KEY: usize = 255;
/// The longest value, in bytes.
pub const MAX_VALUE: usize = 1024;

/// A set of hints. Keys and values are bytes, since a value may be a path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Info(Vec<(Vec<u8>, Vec<u8>)>);

impl Info {
    /// No hints.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds a hint, or replaces its value.
    pub fn set(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        let (key, value) = (key.as_ref(), value.as_ref());
        let position = self.position(key)?;
        ensure!(value.len() <= MAX_VALUE, InfoValue, "a value has {} bytes; the limit is {MAX_VALUE}", value.len());
        match position {
            Some(position) => self.0[position].1 = value.to_vec(),
            None => self.0.push((key.to_vec(), value.to_vec())),
        }
        Ok(())
    }

    /// A key's value.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<&[u8]>> {
        Ok(self.position(key.as_ref())?.map(|position| &*self.0[position].1))
    }

    /// A hint as text, without the spaces round it.
    pub fn text(&self, key: &str) -> Option<&str> {
        str::from_utf8(self.get(key).ok()??).ok().map(str::trim)
    }

    /// A hint that is `true` or `false`, in any letter case.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key)?.to_ascii_lowercase().parse().ok()
    }

    /// Takes on the hints of `other`, keeping those that it does not mention.
    pub fn update(&mut self, other: &Self) {
        self.0.retain(|(key, _)| other.keys().all(|known| known != key));
        self.0.extend_from_slice(&other.0);
    }

    /// Removes a hint, which must be there.
    pub fn delete(&mut self, key: &[u8]) -> Result<()> {
        let position = self.position(key)?.ok_or_else(|| error!(InfoNoKey, "no key \"{}\"", key.escape_ascii()))?;
        self.0.remove(position);
        Ok(())
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.0.iter().map(|(key, _)| &**key)
    }

    fn position(&self, key: &[u8]) -> Result<Option<usize>> {
        ensure!((1..=MAX_KEY).contains(&key.len()), InfoKey, "a key has {} bytes, not 1 to {MAX_KEY}", key.len());
        Ok(self.keys().position(|known| known == key))
    }
}
