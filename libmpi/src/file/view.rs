//! The calls on views and data representations.

use ch3_shim::datatype::Element;
use ch3_shim::{Data, Lock};
use mpi_io::representation::Conversion;
use mpi_io::{Direction, Displacement, Representation};

use super::{non_negative, with, without_file};
use crate::argument::required;
use crate::prelude::*;
use crate::{datatype, info};

/// The program's function that converts values, which takes its count as an `N`.
type Converter<N> = unsafe extern "C" fn(*mut c_void, MPI_Datatype, N, *mut c_void, MPI_Offset, *mut c_void) -> c_int;

struct Functions<N> {
    read: Option<Converter<N>>,
    write: Option<Converter<N>>,
    extent: MPI_Datarep_extent_function,
    state: usize,
    /// What `extent` has said, by the type's handle.
    sizes: Lock<Vec<(MPI_Datatype, usize)>>,
}

impl<N: TryFrom<usize>> Conversion for Functions<N> {
    fn size_of(&self, element: &'static Element) -> Result<usize> {
        let handle = datatype::handle_of(element.as_datatype());
        if let Some(&(_, size)) = self.sizes.lock().iter().find(|known| known.0 == handle) {
            return Ok(size);
        }
        let mut size = 0;
        // SAFETY: the program gave this function for this purpose.
        let code = unsafe { (self.extent)(handle, &mut size, self.state as *mut c_void) };
        ensure!(code == MPI_SUCCESS, Conversion, "the extent function returned {code} for {}", element.name);
        let is_size = (1..=c_int::MAX.into()).contains(&size);
        ensure!(is_size, Conversion, "the extent function gives {size} bytes for {}", element.name);
        self.sizes.lock().push((handle, size as usize));
        Ok(size as usize)
    }

    fn convert(
        &self,
        direction: Direction,
        data: &Data,
        first: usize,
        count: usize,
        stored: &mut [u8],
    ) -> Option<Result<()>> {
        let function = if direction == Direction::Read { self.read } else { self.write }?;
        let Ok(count) = N::try_from(count) else { unreachable!("a part has few enough values for an int") };
        let (stored, state, mut code) = (stored.as_mut_ptr().cast(), self.state as *mut c_void, MPI_SUCCESS);
        datatype::with_handle(data.datatype(), |handle| {
            // SAFETY: the program gave this function for this purpose, and both buffers hold these values.
            code = unsafe { function(data.base().cast(), handle, count, stored, first as MPI_Offset, state) };
        });
        Some(if code == MPI_SUCCESS {
            Ok(())
        } else {
            Err(error!(Conversion, "the conversion function returned {code}"))
        })
    }
}

/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
unsafe fn register<N: TryFrom<usize> + 'static>(
    name: Text,
    [read, write]: [Option<Converter<N>>; 2],
    extent: Option<MPI_Datarep_extent_function>,
    state: *mut c_void,
) -> Result<()> {
    let functions = Functions { read, write, extent: required(extent)?, state: state as usize, sizes: Lock::default() };
    Representation::register(name.bytes()?, Box::new(functions))
}

fn displacement(disp: MPI_Offset) -> Result<Displacement> {
    if disp == MPI_Offset::from(MPI_DISPLACEMENT_CURRENT) {
        return Ok(Displacement::Current);
    }
    non_negative("displacement", disp).map(Displacement::Bytes)
}

mpi_calls! {
    fn MPI_File_set_view(
        file: MPI_File, disp: MPI_Offset, etype: MPI_Datatype, filetype: MPI_Datatype, datarep: Text, info: MPI_Info,
    ) {
        let arguments = || {
            let (etype, filetype) = (datatype::committed(etype)?, datatype::committed(filetype)?);
            Ok((displacement(disp)?, etype, filetype, Representation::named(datarep.bytes()?)?, info::get(info)?))
        };
        with(file, CALL, |file| file.set_view(arguments()))
    }

    fn MPI_File_get_view(
        file: MPI_File, disp: Out<MPI_Offset>, etype: Out<MPI_Datatype>, filetype: Out<MPI_Datatype>,
        datarep: Out<c_char>,
    ) {
        with(file, CALL, |file| {
            let (view, etype, filetype) = (file.view(), etype.check()?, filetype.check()?);
            disp.set(view.displacement as MPI_Offset)?;
            datarep.set_text(view.representation.name(), MPI_MAX_DATAREP_STRING as usize)?;
            etype.set(datatype::new_handle(&view.etype)?)?;
            filetype.set(datatype::new_handle(&view.filetype)?)
        })
    }

    fn MPI_File_get_byte_offset(file: MPI_File, offset: MPI_Offset, disp: Out<MPI_Offset>) {
        with(file, CALL, |file| disp.set(file.view().byte_offset(non_negative("offset", offset)?)? as MPI_Offset))
    }

    fn MPI_File_get_type_extent, MPI_File_get_type_extent_c(file: MPI_File, datatype: MPI_Datatype, extent: Out<Extent>) {
        with(file, CALL, |file| extent.set(file.view().representation.stored(datatype::get(datatype)?)?.extent() as Extent))
    }

    fn MPI_Register_datarep(
        datarep: Text, read_fn: Option<MPI_Datarep_conversion_function>,
        write_fn: Option<MPI_Datarep_conversion_function>, extent_fn: Option<MPI_Datarep_extent_function>,
        extra_state: *mut c_void,
    ) {
        register(datarep, [read_fn, write_fn], extent_fn, extra_state).map_err(without_file)
    }

    fn _, MPI_Register_datarep_c(
        datarep: Text, read_fn: Option<MPI_Datarep_conversion_function_c>,
        write_fn: Option<MPI_Datarep_conversion_function_c>, extent_fn: Option<MPI_Datarep_extent_function>,
        extra_state: *mut c_void,
    ) {
        register(datarep, [read_fn, write_fn], extent_fn, extra_state).map_err(without_file)
    }
}
