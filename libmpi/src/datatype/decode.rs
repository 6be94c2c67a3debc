//! The calls that tell how a datatype was made.

use ch3_shim::Datatype;
use ch3_shim::datatype::{Constructor, FortranKind, Lengths, Unit};

use super::construct::{DISTRIBUTIONS, ORDERS};
use super::{get, new_handle};
use crate::prelude::*;

/// A constructor's arguments, sorted into the standard's arrays.
#[derive(Default)]
struct Contents {
    combiner: c_int,
    large: bool,
    integers: Vec<c_int>,
    addresses: Vec<MPI_Aint>,
    large_counts: Vec<MPI_Count>,
    types: &'static [Datatype],
}

fn code<T: PartialEq>(choices: &[(c_int, T)], value: &T) -> isize {
    choices.iter().find(|choice| choice.1 == *value).expect("every value has a constant").0 as isize
}

impl Contents {
    fn of(handle: MPI_Datatype) -> Result<Self> {
        let Some((constructor, large)) = get(handle)?.constructor() else {
            return Ok(Self { combiner: MPI_COMBINER_NAMED, ..Self::default() });
        };
        let mut contents = Self { large, types: constructor.types(), ..Self::default() };
        contents.combiner = contents.sort(constructor);
        Ok(contents)
    }

    /// For the calls that have no array of large counts.
    fn of_small(handle: MPI_Datatype) -> Result<Self> {
        let contents = Self::of(handle)?;
        ensure!(!contents.large, Type, "datatype {handle:#x} was made by a _c call, so only a _c call decodes it");
        Ok(contents)
    }

    /// Arguments that are `int` in both forms of a call.
    fn integers(&mut self, values: impl IntoIterator<Item = isize>) {
        self.integers.extend(values.into_iter().map(|value| value as c_int));
    }

    /// Arguments that widen in the large-count form.
    fn counts(&mut self, unit: Unit, values: impl IntoIterator<Item = isize>) {
        match unit {
            _ if self.large => self.large_counts.extend(values.into_iter().map(|value| value as MPI_Count)),
            Unit::Bytes => self.addresses.extend(values.into_iter().map(|value| value as MPI_Aint)),
            Unit::Items => self.integers(values),
        }
    }

    fn blocks(&mut self, lengths: &[isize], displacements: &[isize], unit: Unit) {
        self.counts(Unit::Items, [displacements.len() as isize].iter().chain(lengths).copied());
        self.counts(unit, displacements.iter().copied());
    }

    /// Takes the arguments, and gives the combiner.
    fn sort(&mut self, constructor: &Constructor) -> c_int {
        let by_unit = |unit, items, bytes| if unit == Unit::Items { items } else { bytes };
        let given = |value: Option<c_int>| value.unwrap_or(MPI_UNDEFINED) as isize;
        match *constructor {
            Constructor::Dup(_) => MPI_COMBINER_DUP,
            Constructor::Contiguous { count, .. } => {
                self.counts(Unit::Items, [count]);
                MPI_COMBINER_CONTIGUOUS
            }
            Constructor::Vector { count, length, stride, unit, .. } => {
                self.counts(Unit::Items, [count, length]);
                self.counts(unit, [stride]);
                by_unit(unit, MPI_COMBINER_VECTOR, MPI_COMBINER_HVECTOR)
            }
            Constructor::Indexed { lengths: Lengths::Each(ref lengths), ref displacements, unit, .. } => {
                self.blocks(lengths, displacements, unit);
                by_unit(unit, MPI_COMBINER_INDEXED, MPI_COMBINER_HINDEXED)
            }
            Constructor::Indexed { lengths: Lengths::Same(length), ref displacements, unit, .. } => {
                self.blocks(&[length], displacements, unit);
                by_unit(unit, MPI_COMBINER_INDEXED_BLOCK, MPI_COMBINER_HINDEXED_BLOCK)
            }
            Constructor::Struct { ref lengths, ref displacements, .. } => {
                self.blocks(lengths, displacements, Unit::Bytes);
                MPI_COMBINER_STRUCT
            }
            Constructor::Subarray { ref slices, order, .. } => {
                self.integers([slices.len() as isize]);
                self.counts(Unit::Items, slices.iter().map(|slice| slice.size));
                self.counts(Unit::Items, slices.iter().map(|slice| slice.subsize));
                self.counts(Unit::Items, slices.iter().map(|slice| slice.start));
                self.integers([code(&ORDERS, &order)]);
                MPI_COMBINER_SUBARRAY
            }
            Constructor::Darray { processes, rank, ref axes, order, .. } => {
                self.integers([processes, rank, axes.len() as isize]);
                self.counts(Unit::Items, axes.iter().map(|axis| axis.size));
                self.integers(axes.iter().map(|axis| code(&DISTRIBUTIONS, &axis.distribution)));
                self.integers(axes.iter().map(|axis| axis.block.unwrap_or(MPI_DISTRIBUTE_DFLT_DARG as isize)));
                self.integers(axes.iter().map(|axis| axis.processes));
                self.integers([code(&ORDERS, &order)]);
                MPI_COMBINER_DARRAY
            }
            Constructor::Resized { lower_bound, extent, .. } => {
                self.counts(Unit::Bytes, [lower_bound, extent]);
                MPI_COMBINER_RESIZED
            }
            Constructor::Fortran(FortranKind::Integer { range }) => {
                self.integers([range as isize]);
                MPI_COMBINER_F90_INTEGER
            }
            Constructor::Fortran(FortranKind::Real { precision, range }) => {
                self.integers([precision, range].map(given));
                MPI_COMBINER_F90_REAL
            }
            Constructor::Fortran(FortranKind::Complex { precision, range }) => {
                self.integers([precision, range].map(given));
                MPI_COMBINER_F90_COMPLEX
            }
        }
    }

    /// Fills the program's arrays, of which each comes with its length.
    ///
    /// # Safety
    /// The arguments must be [as the program passed them](crate::argument).
    unsafe fn deliver(
        &self,
        integers: (Out<c_int>, i64),
        addresses: (Out<MPI_Aint>, i64),
        types: (Out<MPI_Datatype>, i64),
    ) -> Result<()> {
        ensure!(self.combiner != MPI_COMBINER_NAMED, Type, "a predefined datatype has no contents");
        room(integers, self.integers.len())?.copy_from_slice(&self.integers);
        room(addresses, self.addresses.len())?.copy_from_slice(&self.addresses);
        for (place, old) in room(types, self.types.len())?.iter_mut().zip(self.types) {
            *place = new_handle(old)?;
        }
        Ok(())
    }
}

/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
unsafe fn room<'call, T: Copy>((array, len): (Out<T>, i64), needed: usize) -> Result<&'call mut [T]> {
    ensure!(len >= needed as i64, Arg, "an array has room for {len} values, and the datatype's envelope says {needed}");
    array.slice(needed)
}

mpi_calls! {
    fn MPI_Type_get_envelope(
        datatype: MPI_Datatype, num_integers: Out<c_int>, num_addresses: Out<c_int>, num_datatypes: Out<c_int>,
        combiner: Out<c_int>
    ) {
        let contents = Contents::of_small(datatype)?;
        num_integers.set(super::or_undefined(Some(contents.integers.len())))?;
        num_addresses.set(contents.addresses.len() as c_int)?;
        num_datatypes.set(contents.types.len() as c_int)?;
        combiner.set(contents.combiner)
    }

    fn _, MPI_Type_get_envelope_c(
        datatype: MPI_Datatype, num_integers: Out<MPI_Count>, num_addresses: Out<MPI_Count>,
        num_large_counts: Out<MPI_Count>, num_datatypes: Out<MPI_Count>, combiner: Out<c_int>
    ) {
        let contents = Contents::of(datatype)?;
        num_integers.set(contents.integers.len() as MPI_Count)?;
        num_addresses.set(contents.addresses.len() as MPI_Count)?;
        num_large_counts.set(contents.large_counts.len() as MPI_Count)?;
        num_datatypes.set(contents.types.len() as MPI_Count)?;
        combiner.set(contents.combiner)
    }

    fn MPI_Type_get_contents(
        datatype: MPI_Datatype, max_integers: c_int, max_addresses: c_int, max_datatypes: c_int, integers: Out<c_int>,
        addresses: Out<MPI_Aint>, datatypes: Out<MPI_Datatype>
    ) {
        Contents::of_small(datatype)?.deliver(
            (integers, max_integers.into()),
            (addresses, max_addresses.into()),
            (datatypes, max_datatypes.into()),
        )
    }

    fn _, MPI_Type_get_contents_c(
        datatype: MPI_Datatype, max_integers: MPI_Count, max_addresses: MPI_Count, max_large_counts: MPI_Count,
        max_datatypes: MPI_Count, integers: Out<c_int>, addresses: Out<MPI_Aint>, large_counts: Out<MPI_Count>,
        datatypes: Out<MPI_Datatype>
    ) {
        let contents = Contents::of(datatype)?;
        room((large_counts, max_large_counts), contents.large_counts.len())?.copy_from_slice(&contents.large_counts);
        contents.deliver((integers, max_integers), (addresses, max_addresses), (datatypes, max_datatypes))
    }
}
