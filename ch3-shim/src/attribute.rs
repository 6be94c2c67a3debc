//! Values that a program caches on communicators, datatypes and windows.
//!
//! Callbacks run with no lock held, since they may call MPI, even on the object that they are told about. `owner` is
//! always that object's C handle.

use std::sync::Arc;

use crate::{Lock, Result};

/// An attribute's key, with the program's callbacks.
pub trait Keyval: Send + Sync {
    /// The number by which the program knows this key.
    fn id(&self) -> i32;
    /// The value for a duplicate of `owner`, if it is to have one.
    fn copy(&self, owner: i32, value: Value) -> Result<Option<Value>>;
    /// Tells the program that a value is about to go.
    fn delete(&self, owner: i32, value: Value) -> Result<()>;
}

/// An attribute's value. How it reads depends on the language that set it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A C pointer.
    Pointer(isize),
    /// A Fortran integer as wide as an address.
    Address(isize),
    /// A default Fortran integer.
    Integer(i32),
}

#[derive(Clone)]
struct Attribute {
    key: Arc<dyn Keyval>,
    /// Shared, because C reads a Fortran value through a pointer that must stay valid.
    value: Arc<Value>,
}

/// The attributes of one object, oldest first.
#[derive(Default)]
pub struct Attributes(Lock<Vec<Attribute>>);

impl Attributes {
    /// No attributes.
    pub const fn new() -> Self {
        Self(Lock::new(Vec::new()))
    }

    /// The value under a key. It keeps its address until it is replaced or deleted.
    pub fn get(&self, key: i32) -> Option<Arc<Value>> {
        self.find(key).map(|attribute| attribute.value)
    }

    /// Stores a value, first deleting any old one.
    pub fn set(&self, owner: i32, key: Arc<dyn Keyval>, value: Value) -> Result<()> {
        self.delete(owner, key.id())?;
        self.0.lock().push(Attribute { key, value: Arc::new(value) });
        Ok(())
    }

    /// Deletes the value under a key, if there is one. It stays if its callback fails.
    pub fn delete(&self, owner: i32, key: i32) -> Result<()> {
        let Some(attribute) = self.find(key) else { return Ok(()) };
        attribute.key.delete(owner, *attribute.value)?;
        self.0.lock().retain(|other| !Arc::ptr_eq(&other.value, &attribute.value));
        Ok(())
    }

    /// Deletes every value, newest first, and stops at a callback that fails.
    pub fn clear(&self, owner: i32) -> Result<()> {
        let newest = || self.0.lock().last().map(|attribute| attribute.key.id());
        while let Some(key) = newest() {
            self.delete(owner, key)?;
        }
        Ok(())
    }

    /// Gives a duplicate of `owner` the values that the copy callbacks choose.
    pub fn copy_to(&self, owner: i32, duplicate: &Self) -> Result<()> {
        for Attribute { key, value } in self.0.get() {
            if let Some(value) = key.copy(owner, *value)? {
                duplicate.0.lock().push(Attribute { key, value: Arc::new(value) });
            }
        }
        Ok(())
    }

    fn find(&self, key: i32) -> Option<Attribute> {
        self.0.lock().iter().find(|attribute| attribute.key.id() == key).cloned()
    }
}
