//! Datatype handles, and the calls that commit, free, name or measure one.

mod construct;
mod decode;
mod pack;
mod pair;
mod predefined;

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ch3_shim::datatype::Constructor;
use ch3_shim::{Attributes, Data, Datatype, Lock};

pub use self::predefined::{handle_of, predefined};
use crate::prelude::*;

/// A datatype, with what belongs to its handle.
struct Entry {
    datatype: Datatype,
    committed: AtomicBool,
    attributes: Attributes,
    name: Lock<Vec<u8>>,
}

impl Entry {
    fn new(datatype: Datatype, committed: bool) -> Self {
        let name = Lock::new(datatype.as_predefined().map_or("", |element| element.name).into());
        Self { datatype, committed: committed.into(), attributes: Attributes::new(), name }
    }
}

static DERIVED: Table<MPI_Datatype, Entry> = Table::new();
/// Only names and attributes need these.
static PREDEFINED: LazyLock<Vec<Entry>> =
    LazyLock::new(|| ch3_shim::datatype::PREDEFINED.iter().map(|&it| Entry::new(it.clone(), true)).collect());

fn entry(handle: MPI_Datatype) -> Result<&'static Entry> {
    let element = predefined(handle).and_then(Datatype::as_predefined);
    element.map_or_else(|| DERIVED.get(handle), |element| Ok(&PREDEFINED[element.index()]))
}

/// The datatype behind a handle, committed or not.
#[inline]
pub fn get(handle: MPI_Datatype) -> Result<&'static Datatype> {
    predefined(handle).map_or_else(|| Ok(&DERIVED.get(handle)?.datatype), Ok)
}

/// The datatype behind a handle, if it may be used to move data.
#[inline]
pub fn committed(handle: MPI_Datatype) -> Result<&'static Datatype> {
    predefined(handle).map_or_else(|| committed_derived(handle), Ok)
}

fn committed_derived(handle: MPI_Datatype) -> Result<&'static Datatype> {
    let entry = DERIVED.get(handle)?;
    ensure!(entry.committed.load(Relaxed), Type, "datatype {handle:#x} has not been committed");
    Ok(&entry.datatype)
}

/// What the program has cached on a datatype.
pub fn attributes(handle: MPI_Datatype) -> Result<&'static Attributes> {
    Ok(&entry(handle)?.attributes)
}

/// A count that the program passed.
#[inline]
pub fn count(count: impl Into<i64>) -> Result<usize> {
    let count = count.into();
    usize::try_from(count).map_err(|_| error!(Count, "the count {count} is negative"))
}

/// The buffer that a call's three arguments describe.
///
/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
#[inline]
pub unsafe fn data(buffer: *const c_void, items: impl Into<i64>, handle: MPI_Datatype) -> Result<Data> {
    let items = count(items)?;
    // MPICH looks at no type where there are no items, and programs pass the null handle then.
    let datatype = committed(if items == 0 && handle == MPI_DATATYPE_NULL { MPI_BYTE } else { handle })?;
    // MPI_BOTTOM is null too, but its types hold addresses.
    let is_null = buffer.is_null() && datatype.true_lower_bound() == 0;
    ensure!(!is_null || items == 0 || datatype.size() == 0, Buffer, "the buffer of {items} items is a null pointer");
    // SAFETY: the standard has the program keep a buffer valid, and leave it alone, until its operation completes.
    unsafe { Data::new(buffer.cast(), items, datatype) }
}

fn publish(datatype: Datatype, committed: bool) -> Result<MPI_Datatype> {
    DERIVED.insert_with(|handle| Entry::new(datatype.with_handle(handle.number()), committed))
}

/// Gives a derived type a handle that the ABI fixes.
#[cfg(abi = "open_mpi")]
pub fn predefine(handle: MPI_Datatype, datatype: Datatype) {
    DERIVED.predefine(handle, Entry::new(datatype.with_handle(handle.number()), true));
}

/// A handle for the program to free, unless the type is predefined.
pub fn new_handle(datatype: &Datatype) -> Result<MPI_Datatype> {
    if is_permanent(datatype) { Ok(handle_of(datatype)) } else { publish(datatype.clone(), true) }
}

/// Lends a callback the type's handle, or a new one if the program freed it while an operation was under way.
pub fn with_handle(datatype: &Datatype, callback: impl FnOnce(MPI_Datatype)) {
    if get(handle_of(datatype)).is_ok_and(|current| current.is_same(datatype)) {
        return callback(handle_of(datatype));
    }
    let lent = publish(datatype.clone(), true).unwrap_or(MPI_DATATYPE_NULL);
    callback(lent);
    // SAFETY: only the callback knew the handle.
    unsafe { DERIVED.remove(lent) }.ok();
}

/// Whether the standard calls the type predefined, so that its handle lives for ever.
pub fn is_permanent(datatype: &Datatype) -> bool {
    matches!(datatype.constructor(), None | Some((Constructor::Fortran(_), _)))
}

/// A result for an integer that may be too narrow for it.
fn or_undefined<T: TryFrom<usize> + From<c_int>>(value: Option<usize>) -> T {
    value.and_then(|value| value.try_into().ok()).unwrap_or(MPI_UNDEFINED.into())
}

fn extent(handle: MPI_Datatype, lb: Out<i64>, extent: Out<i64>) -> Result<()> {
    let datatype = get(handle)?;
    lb.set(datatype.lower_bound() as i64)?;
    extent.set(datatype.extent() as i64)
}

fn true_extent(handle: MPI_Datatype, lb: Out<i64>, extent: Out<i64>) -> Result<()> {
    let datatype = get(handle)?;
    lb.set(datatype.true_lower_bound() as i64)?;
    extent.set(datatype.true_extent() as i64)
}

fn elements(status: In<MPI_Status>, handle: MPI_Datatype) -> Result<Option<usize>> {
    Ok(get(handle)?.elements_in(status.required()?.bytes()))
}

/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
unsafe fn set_elements(status: Out<MPI_Status>, handle: MPI_Datatype, elements: i64) -> Result<()> {
    let bytes = get(handle)?.bytes_of_elements(count(elements)?).filter(|&bytes| isize::try_from(bytes).is_ok());
    status.required()?.set_bytes(bytes.ok_or_else(|| error!(Count, "the datatype cannot hold {elements} elements"))?);
    Ok(())
}

mpi_calls! {
    fn MPI_Type_commit(datatype: Out<MPI_Datatype>) {
        entry(datatype.get()?)?.committed.store(true, Relaxed);
        Ok(())
    }

    fn MPI_Type_dup(oldtype: MPI_Datatype, newtype: Out<MPI_Datatype>) {
        let old = entry(oldtype)?;
        newtype.set(MPI_DATATYPE_NULL)?;
        let new = publish(Datatype::new(Constructor::Dup(old.datatype.clone()), false)?, old.committed.load(Relaxed))?;
        if let Err(error) = old.attributes.copy_to(oldtype.number(), attributes(new)?) {
            attributes(new)?.clear(new.number()).ok();
            DERIVED.remove(new)?;
            return Err(error);
        }
        newtype.set(new)
    }

    fn MPI_Type_free(datatype: Out<MPI_Datatype>) {
        let handle = datatype.get()?;
        let entry = entry(handle)?;
        ensure!(!is_permanent(&entry.datatype), Type, "{:?} is predefined, and cannot be freed", entry.datatype);
        entry.attributes.clear(handle.number())?;
        DERIVED.remove(handle)?;
        datatype.set(MPI_DATATYPE_NULL)
    }

    fn MPI_Type_set_name(datatype: MPI_Datatype, type_name: Text) {
        entry(datatype)?.name.set(type_name.bytes()?.trim_ascii_end().to_vec());
        Ok(())
    }

    fn MPI_Type_get_name(datatype: MPI_Datatype, type_name: Out<c_char>, resultlen: Out<c_int>) {
        let name = if datatype == MPI_DATATYPE_NULL { "MPI_DATATYPE_NULL".into() } else { entry(datatype)?.name.get() };
        resultlen.set(type_name.set_text(name, MPI_MAX_OBJECT_NAME as usize)?)
    }

    fn MPI_Type_size, MPI_Type_size_c(datatype: MPI_Datatype, size: Out<Count>) on process, unnamed {
        size.set(or_undefined(Some(get(datatype)?.size())))
    }

    fn MPI_Type_size_x(datatype: MPI_Datatype, size: Out<MPI_Count>) on process, unnamed {
        size.set(get(datatype)?.size() as MPI_Count)
    }

    fn MPI_Type_get_extent, MPI_Type_get_extent_c(
        datatype: MPI_Datatype, lb: Out<Extent>, extent: Out<Extent>
    ) on process, unnamed {
        self::extent(datatype, lb, extent)
    }

    fn MPI_Type_get_extent_x(datatype: MPI_Datatype, lb: Out<MPI_Count>, extent: Out<MPI_Count>) {
        self::extent(datatype, lb, extent)
    }

    fn MPI_Type_get_true_extent, MPI_Type_get_true_extent_c(
        datatype: MPI_Datatype, true_lb: Out<Extent>, true_extent: Out<Extent>
    ) {
        self::true_extent(datatype, true_lb, true_extent)
    }

    fn MPI_Type_get_true_extent_x(datatype: MPI_Datatype, true_lb: Out<MPI_Count>, true_extent: Out<MPI_Count>) {
        self::true_extent(datatype, true_lb, true_extent)
    }

    fn MPI_Type_extent(datatype: MPI_Datatype, extent: Out<MPI_Aint>) {
        extent.set(get(datatype)?.extent() as MPI_Aint)
    }

    fn MPI_Type_lb(datatype: MPI_Datatype, displacement: Out<MPI_Aint>) {
        displacement.set(get(datatype)?.lower_bound() as MPI_Aint)
    }

    fn MPI_Type_ub(datatype: MPI_Datatype, displacement: Out<MPI_Aint>) {
        let datatype = get(datatype)?;
        displacement.set((datatype.lower_bound() + datatype.extent()) as MPI_Aint)
    }

    fn MPI_Get_count, MPI_Get_count_c(
        status: In<MPI_Status>, datatype: MPI_Datatype, count: Out<Count>
    ) on process, unnamed {
        let (bytes, size) = (status.required()?.bytes(), get(datatype)?.size());
        count.set(or_undefined(bytes.is_multiple_of(size).then(|| bytes / size.max(1))))
    }

    fn MPI_Get_elements, MPI_Get_elements_c(status: In<MPI_Status>, datatype: MPI_Datatype, count: Out<Count>) {
        count.set(or_undefined(elements(status, datatype)?))
    }

    fn MPI_Get_elements_x(status: In<MPI_Status>, datatype: MPI_Datatype, count: Out<MPI_Count>) {
        count.set(or_undefined(elements(status, datatype)?))
    }

    fn MPI_Status_set_elements, MPI_Status_set_elements_c(status: Out<MPI_Status>, datatype: MPI_Datatype, count: Count) {
        set_elements(status, datatype, count.into())
    }

    fn MPI_Status_set_elements_x(status: Out<MPI_Status>, datatype: MPI_Datatype, count: MPI_Count) {
        set_elements(status, datatype, count)
    }

    fn MPI_Get_address(location: *const c_void, address: Out<MPI_Aint>) on process, unnamed {
        address.set(location as MPI_Aint)
    }

    fn MPI_Address(location: *mut c_void, address: Out<MPI_Aint>) {
        address.set(location as MPI_Aint)
    }

    fn MPI_Aint_add(base: MPI_Aint, disp: MPI_Aint) -> MPI_Aint {
        base.wrapping_add(disp)
    }

    fn MPI_Aint_diff(addr1: MPI_Aint, addr2: MPI_Aint) -> MPI_Aint {
        addr1.wrapping_sub(addr2)
    }
}
