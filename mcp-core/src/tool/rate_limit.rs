//! Middleware that limits how often tools are called.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::{Call, Middleware, ToolOutput};
use crate::backend::{Charge, StoreError};
use crate::error::{Error, Result};
use crate::server::store;
use crate::sync::lock;

/// How many callers have a budget of their own at once. Any more share one.
const MAX_CALLERS: usize = 65_536;

/// Refuses calls past a rate, with a tool error that says how long to wait.
///
/// The budget is shared by all clones of this value, and by all callers of this process unless it is
/// [`per_caller`](Self::per_caller). Each replica has its own, unless it is
/// [`shared`](Self::shared). A call that takes several rounds of questions counts once.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use std::time::Duration;
/// use toolwright::RateLimit;
///
/// # /// Do nothing.
/// # #[tool] async fn rest() {}
/// let once_an_hour = RateLimit::new(1, Duration::from_secs(3600));
/// let client = TestClient::new(server!().tool(rest).middleware(once_an_hour));
/// assert!(!client.call("rest", json!({})).await?.is_error());
/// assert!(client.call("rest", json!({})).await?.is_error());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct RateLimit {
    calls: u32,
    period: Duration,
    is_per_caller: bool,
    shared_as: Option<Arc<str>>,
    budgets: Arc<Mutex<Budgets>>,
}

#[derive(Debug)]
struct Budgets {
    shared: Budget,
    by_caller: HashMap<String, Budget>,
    last_sweep: Instant,
}

#[derive(Debug)]
struct Budget {
    /// The time that the calls so far have used up, as of `updated`.
    debt: Duration,
    updated: Instant,
    /// For each number of answered rounds, the admitted calls that got this far and no further.
    /// Each lets one later round in free, so a round that is replayed pays like a new call.
    reached: [u32; 16],
}

impl Budget {
    fn unused(now: Instant) -> Self {
        Self {
            debt: Duration::ZERO,
            updated: now,
            reached: [0; _],
        }
    }
}

impl Budgets {
    fn of(&mut self, caller: Option<&str>, now: Instant) -> &mut Budget {
        let Some(caller) = caller else {
            return &mut self.shared;
        };
        if self.by_caller.len() >= MAX_CALLERS && !self.by_caller.contains_key(caller) {
            // A budget that has refilled is as good as a new one.
            if now - self.last_sweep >= Duration::from_secs(1) {
                self.last_sweep = now;
                self.by_caller
                    .retain(|_, budget| budget.debt > now - budget.updated);
            }
            if self.by_caller.len() >= MAX_CALLERS {
                return &mut self.shared;
            }
        }
        self.by_caller
            .entry(caller.into())
            .or_insert_with(|| Budget::unused(now))
    }
}

impl RateLimit {
    /// Allows a burst of `calls`, and that many in each `period` from then on.
    pub fn new(calls: u32, period: Duration) -> Self {
        let now = Instant::now();
        let budgets = Budgets {
            shared: Budget::unused(now),
            by_caller: HashMap::new(),
            last_sweep: now,
        };
        Self {
            calls,
            period,
            is_per_caller: false,
            shared_as: None,
            budgets: Arc::new(Mutex::new(budgets)),
        }
    }

    /// Gives each caller a budget of their own. All who have not signed in share one.
    ///
    /// ```
    /// # use toolwright::RateLimit;
    /// let minute = std::time::Duration::from_secs(60);
    /// let server = toolwright::server!().middleware(RateLimit::new(60, minute).per_caller());
    /// ```
    #[must_use]
    pub fn per_caller(mut self) -> Self {
        self.is_per_caller = true;
        self
    }

    /// Keeps the budget in the server's [backend](crate::ServerBuilder::backend) under `name`, so
    /// that it counts the calls of all replicas. Without a backend, nothing changes.
    ///
    /// While the store is unavailable, the calls that this limit covers are refused.
    ///
    /// ```
    /// # use toolwright::RateLimit;
    /// let minute = std::time::Duration::from_secs(60);
    /// let limit = RateLimit::new(60, minute).per_caller().shared("calls");
    /// let server = toolwright::server!().middleware(limit);
    /// ```
    #[must_use]
    pub fn shared(mut self, name: &str) -> Self {
        self.shared_as = Some(name.into());
        self
    }

    /// [`Self::admit`], wherever the budget is kept.
    async fn charge(&self, call: &Call) -> Result<Result<(), Duration>, StoreError> {
        let (ctx, round) = (call.ctx(), call.ctx().sink.rounds_answered());
        let (caller, server) = (ctx.caller().map(|it| it.subject()), &ctx.context().server);
        match (&self.shared_as, store(server)) {
            _ if ctx.sink.is_admitted_already() => Ok(Ok(())),
            (Some(limit), Some(store)) if self.calls > 0 => {
                let charge = Charge {
                    limit,
                    caller: caller.filter(|_| self.is_per_caller),
                    calls: self.calls,
                    period: self.period,
                    round,
                    question_timeout: server.inner.signer.ttl,
                };
                store.charge(charge).await
            }
            _ => Ok(self.admit(caller, round, Instant::now())),
        }
    }

    /// Admits a call that has had `round` rounds of answers, or gives the wait until it could.
    fn admit(&self, caller: Option<&str>, round: usize, now: Instant) -> Result<(), Duration> {
        let mut budgets = lock(&self.budgets);
        let budget = budgets.of(caller.filter(|_| self.is_per_caller), now);
        match round
            .checked_sub(1)
            .and_then(|last| budget.reached.get_mut(last))
        {
            Some(paid_for @ 1..) => *paid_for -= 1,
            _ => {
                let cost = self.period.checked_div(self.calls).ok_or(self.period)?;
                let owed = budget
                    .debt
                    .saturating_sub(now - budget.updated)
                    .saturating_add(cost);
                if owed > self.period {
                    return Err(owed - self.period);
                }
                (budget.debt, budget.updated) = (owed, now.max(budget.updated));
            }
        }
        if let Some(reached) = budget.reached.get_mut(round) {
            *reached = reached.saturating_add(1).min(self.calls);
        }
        Ok(())
    }
}

impl Middleware for RateLimit {
    async fn handle(&self, call: Call) -> Result<ToolOutput> {
        let refusal = match self.charge(&call).await {
            Ok(Ok(())) => return call.run().await,
            Ok(Err(wait)) => format!(
                "Rate limit reached: {} calls in {:?}. Try `{}` again in {} s.",
                self.calls,
                self.period,
                call.name(),
                wait.as_secs_f64().ceil()
            ),
            Err(error) => format!(
                "The rate limit cannot be checked: {error}. Try `{}` again shortly.",
                call.name()
            ),
        };
        call.ctx().context().set_refused();
        Err(Error::tool(refusal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_refills_evenly_up_to_one_burst() {
        let seconds = Duration::from_secs;
        let (limit, start) = (RateLimit::new(2, seconds(60)), Instant::now());
        let calls = [0, 0, 0, 20, 30, 30, 900, 900, 900];
        let waits = calls.map(|at| {
            limit
                .admit(None, 0, start + seconds(at))
                .err()
                .unwrap_or_default()
        });
        assert_eq!(waits, [0, 0, 30, 10, 0, 30, 0, 0, 30].map(seconds));
    }

    #[test]
    fn callers_past_the_table_share_a_budget_until_others_have_refilled() {
        let (minute, start) = (Duration::from_secs(60), Instant::now());
        let limit = RateLimit::new(1, minute).per_caller();
        let admits = |caller: &str, at| limit.admit(Some(caller), 0, at).is_ok();
        assert!((0..MAX_CALLERS).all(|caller| admits(&caller.to_string(), start)));
        assert!(admits("late", start) && !admits("later", start) && !admits("0", start));
        assert!(admits("late", start + 2 * minute) && admits("later", start + 2 * minute));
        assert_eq!(lock(&limit.budgets).by_caller.len(), 2);
    }
}
