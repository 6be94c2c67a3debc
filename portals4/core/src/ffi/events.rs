//! Event queues and counting events.

use portals4_sys::*;

use super::arguments::{Out, array, c_event, timeout};
use super::interfaces::answer;
use crate::library::{change, give_way, refresh, wait};
use crate::model::{Command, Handle, Interface, Result, require};

/// Waits until `look` finds something at one of `handles`, and gives its index too. `look` refuses a bad handle.
///
/// A handle that goes bad during the wait has been freed by another thread, which interrupts the wait.
fn wait_for_any<T>(
    handles: &[Handle],
    milliseconds: ptl_time_t,
    is_valid: impl Fn(&Interface, Handle) -> bool,
    mut look: impl FnMut(&mut Interface, usize) -> Result<Option<T>>,
) -> Result<Option<(T, u32)>> {
    let ni = refresh(|interfaces| {
        let ni = interfaces.of(*handles.first().ok_or(PTL_ARG_INVALID)?)?;
        require(handles.iter().all(|&handle| is_valid(ni, handle))).map(|()| ni.handle)
    })?;
    let found = wait(timeout(milliseconds)?, |interfaces| {
        let found = interfaces.named(ni).map(|ni| {
            ni.polls += 1;
            // Each poll starts one further on, so that a busy handle cannot hide the others.
            let mut turns = (0..handles.len()).cycle().skip(ni.polls % handles.len()).take(handles.len());
            turns.find_map(|at| look(ni, at).transpose().map(|found| found.map(|found| (found, at as u32))))
        });
        found.unwrap_or(Some(Err(PTL_INTERRUPTED))).map(|found| found.or(Err(PTL_INTERRUPTED)))
    })?;
    if found.is_none() {
        give_way()?;
    }
    Ok(found)
}

fn poll_queues(
    queues: &[Handle],
    milliseconds: ptl_time_t,
    event: Result<Out<ptl_event_t>>,
    which: Option<Out<u32>>,
) -> Result {
    let is_valid = |ni: &Interface, queue| event.is_ok() && ni.queues.contains(queue);
    let found = wait_for_any(queues, milliseconds, is_valid, |ni, at| Ok(ni.queues.get(queues[at])?.pop()))?;
    let ((found, dropped), at) = found.ok_or(PTL_EQ_EMPTY)?;
    event?.put(c_event(found));
    which.into_iter().for_each(|which| which.put(at));
    if dropped { Err(PTL_EQ_DROPPED) } else { Ok(()) }
}

fn poll_counters(
    (counters, tests): (&[Handle], &[u64]),
    milliseconds: ptl_time_t,
    event: Result<Out<ptl_ct_event_t>>,
    which: Option<Out<u32>>,
) -> Result {
    let is_valid = |ni: &Interface, counter| event.is_ok() && ni.counters.contains(counter);
    let found = wait_for_any(counters, milliseconds, is_valid, |ni, at| {
        let count = ni.counters.get(counters[at])?.count;
        Ok((count.success >= tests[at] || count.failure > 0).then_some(count))
    })?;
    let (count, at) = found.ok_or(PTL_CT_NONE_REACHED)?;
    which.into_iter().for_each(|which| which.put(at));
    event.map(|event| event.put(count))
}

fn submit(counter: Handle, command: Command, trigger: Option<(Handle, u64)>) -> Result {
    change(|interfaces| interfaces.of(counter)?.submit(command, trigger))
}

c_functions! {
    fn PtlEQAlloc(ni: ptl_handle_ni_t, count: ptl_size_t, eq: *mut ptl_handle_eq_t) {
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, eq, |ni| ni.allocate_queue(count)) }
    }

    fn PtlEQFree(eq: ptl_handle_eq_t) {
        change(|interfaces| interfaces.of(eq)?.queues.remove(eq).map(drop))
    }

    fn PtlEQGet(eq: ptl_handle_eq_t, event: *mut ptl_event_t) {
        // SAFETY: the pointer is null or valid.
        poll_queues(&[eq], 0, unsafe { Out::new(event) }, None)
    }

    fn PtlEQWait(eq: ptl_handle_eq_t, event: *mut ptl_event_t) {
        // SAFETY: the pointer is null or valid.
        poll_queues(&[eq], PTL_TIME_FOREVER, unsafe { Out::new(event) }, None)
    }

    fn PtlEQPoll(eqs: *const ptl_handle_eq_t, size: u32, timeout: ptl_time_t, event: *mut ptl_event_t, which: *mut u32) {
        // SAFETY: the pointers are null or valid.
        unsafe { poll_queues(array(eqs, size.into())?, timeout, Out::new(event), Some(Out::new(which)?)) }
    }

    fn PtlCTAlloc(ni: ptl_handle_ni_t, ct: *mut ptl_handle_ct_t) {
        // SAFETY: the pointer is null or valid.
        unsafe { answer(ni, ct, |ni| ni.counters.insert(Default::default())) }
    }

    fn PtlCTFree(ct: ptl_handle_ct_t) {
        change(|interfaces| {
            let ni = interfaces.of(ct)?;
            ni.cancel_triggered(ct)?;
            ni.counters.remove(ct).map(drop)
        })
    }

    fn PtlCTCancelTriggered(ct: ptl_handle_ct_t) {
        change(|interfaces| interfaces.of(ct)?.cancel_triggered(ct))
    }

    fn PtlCTGet(ct: ptl_handle_ct_t, event: *mut ptl_ct_event_t) {
        give_way()?;
        let count = refresh(|interfaces| Ok(interfaces.of(ct)?.counters.get(ct)?.count))?;
        // SAFETY: the pointer is null or valid.
        unsafe { Out::new(event) }.map(|event| event.put(count))
    }

    fn PtlCTWait(ct: ptl_handle_ct_t, test: ptl_size_t, event: *mut ptl_ct_event_t) {
        // SAFETY: the pointer is null or valid.
        poll_counters((&[ct], &[test]), PTL_TIME_FOREVER, unsafe { Out::new(event) }, None)
    }

    fn PtlCTPoll(
        cts: *const ptl_handle_ct_t, tests: *const ptl_size_t, size: u32, timeout: ptl_time_t,
        event: *mut ptl_ct_event_t, which: *mut u32,
    ) {
        // SAFETY: the pointers are null or valid.
        unsafe {
            let awaited = (array(cts, size.into())?, array(tests, size.into())?);
            poll_counters(awaited, timeout, Out::new(event), Some(Out::new(which)?))
        }
    }

    fn PtlCTSet(ct: ptl_handle_ct_t, count: ptl_ct_event_t) {
        submit(ct, Command::Set(ct, count), None)
    }

    fn PtlCTInc(ct: ptl_handle_ct_t, step: ptl_ct_event_t) {
        submit(ct, Command::Add(ct, step), None)
    }

    fn PtlTriggeredCTSet(ct: ptl_handle_ct_t, count: ptl_ct_event_t, trigger: ptl_handle_ct_t, threshold: ptl_size_t) {
        submit(ct, Command::Set(ct, count), Some((trigger, threshold)))
    }

    fn PtlTriggeredCTInc(ct: ptl_handle_ct_t, step: ptl_ct_event_t, trigger: ptl_handle_ct_t, threshold: ptl_size_t) {
        submit(ct, Command::Add(ct, step), Some((trigger, threshold)))
    }
}
