//! The bounds on calls in flight.
//!
//! A call is first admitted, which counts its bytes, and then waits in line for a slot to run in.
//! A transport reads no more while a call waits to be admitted, but it does while one is in line.

use std::pin::pin;
use std::sync::Mutex;
use std::time::Duration;

use foldhash::HashMap;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::Limits;
use crate::sync::lock;
use crate::values::Access;
use crate::wire::RpcError;

/// How long there must be no room before calls are refused instead of slowed.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long a call may wait to be admitted while others take the room that is made.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// How many calls may wait for a slot.
const MAX_WAITING: usize = 8192;

pub(crate) struct Slots {
    limits: Limits,
    usage: Mutex<Usage>,
    /// The free slots that were given back while calls were in line.
    handed_on: Semaphore,
    room_made: Notify,
}

#[derive(Default)]
struct Usage {
    admitted: usize,
    bytes: usize,
    /// The other free slots.
    free: usize,
    /// The calls and bytes of each caller who has any, if there is a limit for each.
    by_caller: HashMap<String, (usize, usize)>,
    /// The smallest call that has found no room, and since when there has been none for it.
    blocked: Option<(usize, Instant)>,
    /// Since when every slot has been held, with none coming free.
    full_since: Option<Instant>,
}

pub(crate) enum Admission {
    Running,
    InLine,
    /// Ask again after [`Slots::room_made`], until this time.
    NoRoom(Instant),
    Refused(RpcError),
}

impl Slots {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            usage: Mutex::new(Usage {
                free: limits.max_calls_in_flight,
                ..Usage::default()
            }),
            handed_on: Semaphore::new(0),
            room_made: Notify::new(),
        }
    }

    /// `first_try` is the same place in each attempt of one call.
    pub(crate) fn admit(
        &self,
        access: &Access,
        bytes: usize,
        first_try: &mut Option<Instant>,
    ) -> Admission {
        let mut usage = lock(&self.usage);
        let share = self.limits.share_of(access);
        if let Some((account, limit)) = share
            && let Some(&(calls, held)) = usage.by_caller.get(account)
            && let half = self.limits.max_bytes_in_flight / 2
            && (calls >= limit || held + bytes > half)
        {
            return Admission::Refused(RpcError::busy(format_args!(
                "one caller may have {limit} calls or {half} bytes of requests in flight. \
                 Try again when one of yours has ended."
            )));
        }
        if !self.has_room(&usage, bytes) {
            let now = Instant::now();
            usage.blocked.take_if(|(smallest, _)| bytes < *smallest);
            let since = usage.blocked.get_or_insert((bytes, now)).1;
            return match (since + PATIENCE).min(*first_try.get_or_insert(now) + LONGEST_WAIT) {
                deadline if now < deadline => Admission::NoRoom(deadline),
                _ => Admission::Refused(self.busy()),
            };
        }
        let is_running =
            usage.free > 0 || self.handed_on.try_acquire().map(|it| it.forget()).is_ok();
        usage.free = usage.free.saturating_sub(1);
        if usage.free == 0 && self.handed_on.available_permits() == 0 {
            let full_since = *usage.full_since.get_or_insert_with(Instant::now);
            if !is_running && full_since.elapsed() >= PATIENCE {
                return Admission::Refused(self.busy());
            }
        }
        if let Some((account, _)) = share {
            let (calls, held) = usage.by_caller.entry(account.into()).or_default();
            (*calls, *held) = (*calls + 1, *held + bytes);
        }
        usage.admitted += 1;
        usage.bytes += bytes;
        if is_running {
            Admission::Running
        } else {
            Admission::InLine
        }
    }

    /// Completes once a call that found no room may have some.
    pub(crate) async fn room_made(&self) {
        let room_made = self.room_made.notified();
        if lock(&self.usage).blocked.is_some() {
            room_made.await;
        }
    }

    /// Waits in line for a slot, for as long as the line moves.
    pub(crate) async fn acquire(&self) -> Result<(), RpcError> {
        let deadline = || {
            *lock(&self.usage)
                .full_since
                .get_or_insert_with(Instant::now)
                + PATIENCE
        };
        let mut acquiring = pin!(self.handed_on.acquire());
        loop {
            if let Ok(slot) = timeout_at(deadline(), &mut acquiring).await {
                return slot.map(|slot| slot.forget()).map_err(|_| self.busy());
            }
            if deadline() <= Instant::now() {
                return Err(self.busy());
            }
        }
    }

    /// Gives back what an admitted call has held.
    pub(crate) fn release(&self, access: &Access, bytes: usize, has_slot: bool) {
        let mut usage = lock(&self.usage);
        if let Some((account, _)) = self.limits.share_of(access) {
            match usage.by_caller.get_mut(account) {
                Some((calls @ 2.., held)) => (*calls, *held) = (*calls - 1, *held - bytes),
                _ => _ = usage.by_caller.remove(account),
            }
        }
        usage.admitted -= 1;
        usage.bytes -= bytes;
        if has_slot {
            usage.full_since = None;
            match usage.admitted < self.limits.max_calls_in_flight {
                true => usage.free += 1,
                false => self.handed_on.add_permits(1),
            }
        }
        if (usage.blocked).is_some_and(|(smallest, _)| self.has_room(&usage, smallest)) {
            usage.blocked = None;
            self.room_made.notify_waiters();
        }
    }

    /// Waits anew before refusing, since a cancelled call frees its slot a moment later.
    pub(crate) fn expect_release(&self) {
        let Usage {
            blocked,
            full_since,
            ..
        } = &mut *lock(&self.usage);
        let blocked_since = blocked.iter_mut().map(|(_, since)| since);
        blocked_since
            .chain(full_since)
            .for_each(|since| *since = Instant::now());
    }

    /// How many calls are in line.
    pub(crate) fn waiting(&self) -> usize {
        let admitted = lock(&self.usage).admitted;
        admitted.saturating_sub(self.limits.max_calls_in_flight)
    }

    fn has_room(&self, usage: &Usage, bytes: usize) -> bool {
        // A lone call always fits, or a low byte limit would refuse it for ever.
        usage.admitted == 0
            || usage.bytes + bytes <= self.limits.max_bytes_in_flight
                && usage.admitted < self.limits.max_calls_in_flight.saturating_add(MAX_WAITING)
    }

    fn busy(&self) -> RpcError {
        RpcError::busy(format_args!(
            "it runs at most {} calls or {} bytes of requests at once, \
             and has had no room for a second. Try again later.",
            self.limits.max_calls_in_flight, self.limits.max_bytes_in_flight
        ))
    }
}
