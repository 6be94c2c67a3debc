//! Start and end, network interfaces, identities, the portal table and bundles.

use std::ffi::c_int;

use portals4_sys::*;

use super::arguments::{Out, array, c_process, guarded, physical};
use crate::library::{self, change, change_in_time, drain, refresh};
use crate::model::{Interface, Interfaces, Process, Result, require};

pub extern "C" fn PtlFini() {
    library::CALL.set("PtlFini");
    guarded(library::fini);
}

pub extern "C" fn PtlAbort() {
    guarded(library::abort);
}

pub extern "C" fn PtlHandleIsEqual(one: ptl_handle_any_t, other: ptl_handle_any_t) -> c_int {
    (one == other).into()
}

/// Stores in `result` what `ask` says of the interface `ni`.
///
/// # Safety
/// As for [`Out::new`].
pub(super) unsafe fn answer<T>(ni: u64, result: *mut T, mut ask: impl FnMut(&mut Interface) -> Result<T>) -> Result {
    change_in_time(|interfaces| {
        // SAFETY: the caller's promise.
        let result = unsafe { Out::new(result) }?;
        ask(interfaces.named(ni)?).map(|value| result.put(value))
    })
}

c_functions! {
    fn PtlInit() {
        library::init()
    }

    fn PtlNIInit(
        iface: ptl_interface_t, options: u32, pid: ptl_pid_t, desired: *const ptl_ni_limits_t,
        actual: *mut ptl_ni_limits_t, ni: *mut ptl_handle_ni_t,
    ) {
        // SAFETY: the pointers are null or valid.
        let (desired, actual, ni) = unsafe { (desired.as_ref().copied(), Out::new(actual), Out::new(ni)) };
        change(|interfaces| {
            let ni = require(iface == PTL_IFACE_DEFAULT).and(ni)?;
            let interface = interfaces.open(options, pid, desired)?;
            ni.put(interface.handle);
            actual.map(|actual| actual.put(interface.limits)).or(Ok(()))
        })
    }

    fn PtlNIFini(ni: ptl_handle_ni_t) {
        change_in_time(|interfaces| interfaces.close(ni))?;
        drain(Interfaces::sweep)
    }

    fn PtlNIStatus(ni: ptl_handle_ni_t, register: ptl_sr_index_t, status: *mut ptl_sr_value_t) {
        library::give_way()?;
        refresh(|_| Ok(()))?;
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, status, |ni| ni.registers.get(register as usize).copied().ok_or(PTL_ARG_INVALID)) }
    }

    fn PtlNIHandle(handle: ptl_handle_any_t, ni: *mut ptl_handle_ni_t) {
        // SAFETY: the pointer is null or valid.
        let ni = unsafe { Out::new(ni) };
        change(|interfaces| {
            let interface = interfaces.of(handle)?;
            require(interface.owns(handle)).and(ni).map(|ni| ni.put(interface.handle))
        })
    }

    fn PtlSetMap(ni: ptl_handle_ni_t, size: ptl_size_t, mapping: *const ptl_process_t) {
        change_in_time(|interfaces| {
            require(size <= PTL_PID_MAX.into())?;
            // SAFETY: the array is null or valid, and holds physical identifiers.
            let processes = unsafe { array(mapping, size)?.iter().map(|&process| physical(process)) };
            interfaces.named(ni)?.set_map(processes)
        })
    }

    fn PtlGetMap(ni: ptl_handle_ni_t, size: ptl_size_t, mapping: *mut ptl_process_t, actual_size: *mut ptl_size_t) {
        let fill = |ni: &mut Interface| {
            require(ni.logical)?;
            for rank in 0..u64::from(ni.map_len()).min(size) as u32 {
                let process = ni.identity.physical(ni.resolve(Process::Logical(rank))?);
                // SAFETY: the array has `size` elements, or else is null, which the first round refuses.
                unsafe { Out::new(mapping.wrapping_add(rank as usize)) }?.put(c_process(process));
            }
            Ok(ni.map_len().into())
        };
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, actual_size, fill) }
    }

    fn PtlGetUid(ni: ptl_handle_ni_t, uid: *mut ptl_uid_t) {
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, uid, |ni| Ok(ni.identity.uid)) }
    }

    fn PtlGetId(ni: ptl_handle_ni_t, id: *mut ptl_process_t) {
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, id, |ni| ni.id().map(c_process)) }
    }

    fn PtlGetPhysId(ni: ptl_handle_ni_t, id: *mut ptl_process_t) {
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, id, |ni| Ok(c_process(ni.physical_id()))) }
    }

    fn PtlStartBundle(ni: ptl_handle_ni_t) {
        change(|interfaces| interfaces.named(ni).map(|ni| ni.bundles += 1))
    }

    fn PtlEndBundle(ni: ptl_handle_ni_t) {
        change(|interfaces| {
            let ni = interfaces.named(ni)?;
            require(ni.bundles > 0).map(|()| ni.bundles -= 1)
        })?;
        library::push_out(None)
    }

    fn PtlPTAlloc(ni: ptl_handle_ni_t, options: u32, eq: ptl_handle_eq_t, wanted: ptl_pt_index_t, index: *mut ptl_pt_index_t) {
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, index, |ni| ni.allocate_portal(options, eq, wanted)) }
    }

    fn PtlPTFree(ni: ptl_handle_ni_t, index: ptl_pt_index_t) {
        change(|interfaces| interfaces.named(ni)?.free_portal(index))
    }

    fn PtlPTDisable(ni: ptl_handle_ni_t, index: ptl_pt_index_t) {
        change_in_time(|interfaces| interfaces.named(ni)?.enable_portal(index, false))?;
        drain(|interfaces| interfaces.named(ni).map_or(true, |ni| ni.is_portal_idle(index)))
    }

    fn PtlPTEnable(ni: ptl_handle_ni_t, index: ptl_pt_index_t) {
        change(|interfaces| interfaces.named(ni)?.enable_portal(index, true))
    }
}
