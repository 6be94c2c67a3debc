//! Makes `mpi.h` from the table of constants and the signatures of the entry points.

/// A title, a type, and the names and values of that type.
pub type Section = (&'static str, &'static str, &'static [(&'static str, i32)]);

/// An entry point's signature, as written.
pub struct Prototype {
    pub name: &'static str,
    pub large: bool,
    pub value: &'static str,
    pub parameters: &'static [(&'static str, &'static str)],
}

inventory::collect!(Prototype);
