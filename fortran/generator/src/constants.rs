//! The constants of the Fortran interfaces.

use crate::header::{Define, Header};

/// The bits that mark a predefined attribute's key in MPICH's ABI.
const PREDEFINED_KEY: i32 = 0x64 >> 2;

/// Fortran's values for the C constants that it has too, and its own.
pub fn of(header: &Header) -> Vec<Define> {
    let integer = |name: &str, value| Define { name: name.into(), handle: None, value };
    let mut constants = Vec::from([
        integer("MPI_INTEGER_KIND", 4),
        integer("MPI_ADDRESS_KIND", 8),
        integer("MPI_OFFSET_KIND", 8),
        integer("MPI_COUNT_KIND", 8),
    ]);
    for define in header.defines.iter().filter(|define| define.name.starts_with("MPI")) {
        let Define { name, value, .. } = define;
        constants.push(match name.as_str() {
            _ if name.starts_with("MPI_T_") => continue,
            _ if define.handle.is_some() => define.clone(),
            "MPI_F_STATUS_SIZE" => integer("MPI_STATUS_SIZE", *value),
            "MPI_F_SOURCE" | "MPI_F_TAG" | "MPI_F_ERROR" => integer(&name.replace("_F_", "_"), value + 1),
            // C's lengths include a final null.
            _ if name.starts_with("MPI_MAX_") => integer(name, value - 1),
            _ if value >> 26 == PREDEFINED_KEY => integer(name, value + 1),
            _ => define.clone(),
        });
    }
    constants
}

/// The name, in lower case and without `mpi_`, and the Fortran number of each of Open MPI's predefined handles.
///
/// They are the second column of `libmpi`'s rows `MPI_NAME = mpich, open_mpi, standard symbol;`.
pub fn open_mpi_handles() -> Vec<(String, i32)> {
    let row = |line: &str| {
        let (name, numbers) = line.trim().strip_prefix("MPI_")?.split_once(" = ")?;
        let number = numbers.split(", ").nth(1).and_then(|number| number.parse().ok());
        Some((name.to_lowercase(), number.unwrap_or_else(|| panic!("no decimal number for Open MPI in: {line}"))))
    };
    let mut handles: Vec<_> = include_str!("../../../libmpi/src/abi/predefined.rs").lines().filter_map(row).collect();
    for (synonym, original) in
        [("long_long", "long_long_int"), ("c_complex", "c_float_complex"), ("cxx_complex", "cxx_float_complex")]
    {
        let &(_, number) = handles.iter().find(|(name, _)| name == original).expect("a synonym's original has a row");
        handles.push((synonym.into(), number));
    }
    handles
}
