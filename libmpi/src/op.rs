//! Operation handles, and the program's own operations.

use std::sync::{Arc, OnceLock};

use ch3_shim::op::{Operation, UserOp};
use ch3_shim::{Datatype, Op};

use crate::datatype;
use crate::prelude::*;

static USER_OPS: Table<MPI_Op, Arc<Function>> = Table::new();

/// The standard's operation with this handle.
#[inline]
pub fn predefined(handle: MPI_Op) -> Option<Operation> {
    Some(match handle.number() {
        number::MPI_MAX => Operation::Max,
        number::MPI_MIN => Operation::Min,
        number::MPI_SUM => Operation::Sum,
        number::MPI_PROD => Operation::Product,
        number::MPI_LAND => Operation::LogicalAnd,
        number::MPI_BAND => Operation::BitAnd,
        number::MPI_LOR => Operation::LogicalOr,
        number::MPI_BOR => Operation::BitOr,
        number::MPI_LXOR => Operation::LogicalXor,
        number::MPI_BXOR => Operation::BitXor,
        number::MPI_MINLOC => Operation::MinLoc,
        number::MPI_MAXLOC => Operation::MaxLoc,
        number::MPI_REPLACE => Operation::Replace,
        number::MPI_NO_OP => Operation::Keep,
        _ => return None,
    })
}

/// The operation behind a handle.
#[inline]
pub fn get(handle: MPI_Op) -> Result<Op> {
    predefined(handle)
        .map_or_else(|| Ok(Op::User(USER_OPS.get(handle)?.clone())), |operation| Ok(Op::Predefined(operation)))
}

/// What the program lends to a function of its own, and gets back through its destructor.
#[cfg_attr(abi = "open_mpi", allow(dead_code, reason = "only MPICH's extensions make one"))]
pub struct State {
    address: usize,
    destructor: Option<MPIX_Destructor_function>,
}

impl State {
    #[cfg(not(abi = "open_mpi"))]
    pub fn new(address: *mut c_void, destructor: Option<MPIX_Destructor_function>) -> Self {
        Self { address: address as usize, destructor }
    }

    pub fn address(&self) -> *mut c_void {
        self.address as _
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: the program gave this function for this purpose.
        self.destructor.inspect(|destructor| unsafe { destructor(self.address()) });
    }
}

enum Callback {
    Small(MPI_User_function),
    Large(MPI_User_function_c),
    #[cfg_attr(abi = "open_mpi", allow(dead_code, reason = "only MPICH's extensions make one"))]
    Stateful(MPIX_User_function_x, State),
}

/// How a C++ library has its own kind of function called. Its last argument is the program's function.
#[cfg(not(abi = "open_mpi"))]
type CxxProxy = unsafe extern "C" fn(*mut c_void, *mut c_void, c_int, MPI_Datatype, MPI_User_function);
#[cfg(abi = "open_mpi")]
type CxxProxy = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_int, *mut MPI_Datatype, MPI_User_function);

/// An operation of the program's.
struct Function {
    callback: Callback,
    /// What the C++ library added after it made the operation.
    cxx: OnceLock<(CxxProxy, MPI_User_function)>,
    commutative: bool,
}

impl Function {
    /// # Safety
    /// Both must hold `len` items.
    unsafe fn call(&self, input: *mut c_void, inout: *mut c_void, mut len: c_int, mut datatype: MPI_Datatype) {
        match (self.cxx.get(), &self.callback) {
            #[cfg(not(abi = "open_mpi"))]
            (Some(&(proxy, function)), _) => proxy(input, inout, len, datatype, function),
            #[cfg(abi = "open_mpi")]
            (Some(&(proxy, function)), _) => proxy(input, inout, &mut len, &mut datatype, function),
            (None, Callback::Small(function)) => function(input, inout, &mut len, &mut datatype),
            (None, Callback::Large(function)) => function(input, inout, &mut len.into(), &mut datatype),
            (None, Callback::Stateful(function, state)) => {
                function(input, inout, len.into(), datatype, state.address())
            }
        }
    }
}

impl UserOp for Function {
    fn is_commutative(&self) -> bool {
        self.commutative
    }

    unsafe fn apply(&self, input: *const u8, inout: *mut u8, count: usize, datatype: &Datatype) {
        const MOST: usize = c_int::MAX as usize;
        datatype::with_handle(datatype, |handle| {
            for done in (0..count).step_by(MOST) {
                let skipped = done as isize * datatype.extent();
                let [input, inout] = [input, inout].map(|base| base.wrapping_offset(skipped).cast_mut().cast());
                // SAFETY: the caller vouches for the items, and the program for its function.
                unsafe { self.call(input, inout, MOST.min(count - done) as c_int, handle) };
            }
        });
    }
}

/// # Safety
/// The arguments must be [as the program passed them](crate::argument).
unsafe fn create(callback: Option<Callback>, commute: c_int, op: Out<MPI_Op>) -> Result<()> {
    let Some(callback) = callback else { fail!(Arg, "user_fn is a null pointer") };
    op.check()?.set(USER_OPS.insert(Arc::new(Function {
        callback,
        cxx: OnceLock::new(),
        commutative: commute != 0,
    }))?)
}

/// MPICH's C++ library makes an operation of the program's function, and then names its proxy.
#[cfg(abi = "mpich")]
#[unsafe(no_mangle)]
unsafe extern "C" fn MPII_Op_set_cxx(op: MPI_Op, proxy: CxxProxy) {
    if let Some(Function { callback: Callback::Small(function), cxx, .. }) = USER_OPS.find(op).map(Arc::as_ref) {
        cxx.get_or_init(|| (proxy, *function));
    }
}

/// Open MPI's C++ header makes an operation of its proxy, and then names the program's function.
#[cfg(abi = "open_mpi")]
#[unsafe(no_mangle)]
unsafe extern "C" fn ompi_op_set_cxx_callback(op: MPI_Op, function: MPI_User_function) {
    if let Some(Function { callback: Callback::Small(proxy), cxx, .. }) = USER_OPS.find(op).map(Arc::as_ref) {
        cxx.get_or_init(|| (std::mem::transmute::<MPI_User_function, CxxProxy>(*proxy), function));
    }
}

mpi_calls! {
    fn MPI_Op_create(user_fn: Option<MPI_User_function>, commute: c_int, op: Out<MPI_Op>) {
        create(user_fn.map(Callback::Small), commute, op)
    }

    fn _, MPI_Op_create_c(user_fn: Option<MPI_User_function_c>, commute: c_int, op: Out<MPI_Op>) {
        create(user_fn.map(Callback::Large), commute, op)
    }

    #[only("mpich", "standard")]
    fn MPIX_Op_create_x(
        user_fn: Option<MPIX_User_function_x>, destructor_fn: Option<MPIX_Destructor_function>, commute: c_int,
        extra_state: *mut c_void, op: Out<MPI_Op>,
    ) {
        create(user_fn.map(|function| Callback::Stateful(function, State::new(extra_state, destructor_fn))), commute, op)
    }

    fn MPI_Op_free(op: Out<MPI_Op>) {
        ensure!(predefined(op.get()?).is_none(), Op, "a predefined operation cannot be freed");
        USER_OPS.remove(op.get()?)?;
        op.set(MPI_OP_NULL)
    }

    fn MPI_Op_commutative(op: MPI_Op, commute: Out<c_int>) {
        commute.set_flag(get(op)?.is_commutative())
    }

    fn MPI_Reduce_local, MPI_Reduce_local_c(
        inbuf: *const c_void, inoutbuf: *mut c_void, count: Count, datatype: MPI_Datatype, op: MPI_Op
    ) {
        let (input, inout) = (datatype::data(inbuf, count, datatype)?, datatype::data(inoutbuf, count, datatype)?);
        let reducer = get(op)?.bind(input.datatype())?;
        ensure!(![inbuf, inoutbuf].contains(&MPI_IN_PLACE.cast_const()), Buffer, "this call has no MPI_IN_PLACE");
        ensure!(inbuf != inoutbuf || input.is_empty(), Buffer, "inbuf and inoutbuf are the same buffer");
        reducer.reduce_local(&input, &inout);
        Ok(())
    }
}
