//! Connecting with each revision in turn, as a host of that age would.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use toolwright_client::internal::audit;
use toolwright_client::{Client, ClientError, ErrorKind, Event, Shutdown, Transport};
use toolwright_core::Revision;
use toolwright_core::internal::Features;

use super::calls::Call;
use super::inspect::{Inspection, quote};
use super::report::{Report, Verdict};
use super::{faults, sign_in};
use crate::failure::Outcome;
use crate::session::interruptible;
use crate::target::Target;

/// Hosts wait two seconds. More is allowed, so that a busy machine is not taken for a fault.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);
/// A server that is known to start may ignore an opening that it does not know, so the wait for
/// it is this much, plus a multiple of its first start.
const MIN_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Opens as a current host does, and then with every other revision.
///
/// One at a time, since a server may hold a lock or a port.
pub async fn examine(target: &Target, transport: &Transport, calls: &[Call]) -> Outcome<Report> {
    let mut trials = Trials {
        target,
        transport,
        calls,
        report: Report::default(),
        connect_timeout: None,
        is_lingering: false,
        has_hung: false,
    };
    let first = trials.attempt(target.revision).await?;
    let has_answered = (first.as_ref().err()).is_none_or(|error| error.http_status().is_some());
    let has_no_token = has_answered && trials.audit_sign_in().await?;
    let first = match first {
        Ok(agreed) => agreed,
        Err(error) if has_no_token && error.http_status() == Some(401) => {
            trials.report.wants_token = true;
            trials.report.add(None, faults::NOT_SIGNED_IN.seen(error));
            return Ok(trials.report);
        }
        Err(error) => {
            trials.report.add(None, faults::UNREACHABLE.seen(error));
            return Ok(trials.report);
        }
    };
    if let Some(asked) = target.revision {
        trials.record(asked, Ok(first));
        return Ok(trials.report);
    }

    let mut outcomes = Vec::new();
    for &asked in Revision::ALL {
        let outcome = if asked == first {
            Ok(first)
        } else {
            trials.attempt(Some(asked)).await?
        };
        outcomes.push((asked, outcome));
    }
    let takes_initialize = outcomes
        .iter()
        .any(|(asked, outcome)| Features::of(*asked).handshake && outcome.is_ok());
    for (asked, outcome) in outcomes {
        if let Err(error) = &outcome {
            let fault = match error.kind() {
                ErrorKind::Closed => faults::DIES_ON_OPENING,
                _ if !Features::of(asked).handshake => faults::NOT_STATELESS,
                _ if takes_initialize => faults::REFUSES_HANDSHAKE,
                _ => faults::NO_HANDSHAKE,
            };
            trials.report.add(Some(asked), fault.seen(error));
        }
        trials.record(asked, outcome);
    }
    Ok(trials.report)
}

struct Trials<'a> {
    target: &'a Target,
    transport: &'a Transport,
    /// Those that are still to be made. Each is made once, since a tool may change something.
    calls: &'a [Call],
    report: Report,
    /// How long to wait for an opening, once one has succeeded.
    connect_timeout: Option<Duration>,
    /// These two faults are found by waiting, which is not done in full again.
    is_lingering: bool,
    has_hung: bool,
}

impl Trials<'_> {
    /// Tells whether the server is protected, and the user has given no header for it.
    async fn audit_sign_in(&mut self) -> Outcome<bool> {
        let Some(audit) = interruptible(audit(self.transport)).await? else {
            return Ok(false);
        };
        let needs_login = !audit.has_own_credentials;
        sign_in::findings(audit).for_each(|finding| self.report.add(None, finding));
        Ok(needs_login)
    }

    /// One whole connection. Gives the revision that was agreed on.
    async fn attempt(&mut self, asked: Option<Revision>) -> Outcome<Result<Revision, ClientError>> {
        let junk = Arc::new(OnceLock::new());
        let first_junk = Arc::clone(&junk);
        let mut builder = self.target.client(move |event| {
            if let Event::Junk(text) = event {
                _ = first_junk.set(text);
            }
        });
        if let Some(asked) = asked {
            builder = builder.revision(asked);
        }
        if self.has_hung {
            builder = builder.timeout(self.target.timeout / 10);
        }
        let grace = if self.is_lingering {
            SHUTDOWN_GRACE / 10
        } else {
            SHUTDOWN_GRACE
        };
        let builder = builder.shutdown_grace(grace);
        let builder = builder.connect_timeout(self.connect_timeout.unwrap_or(self.target.timeout));

        let start = Instant::now();
        let agreed = match interruptible(builder.connect(self.transport.clone())).await? {
            Ok(client) => {
                let connect_timeout = MIN_CONNECT_TIMEOUT + 2 * start.elapsed();
                self.connect_timeout
                    .get_or_insert(connect_timeout.min(self.target.timeout));
                let inspected = interruptible(self.inspect(&client)).await;
                self.judge(interruptible(client.close()).await?);
                inspected?;
                Ok(client.revision())
            }
            Err(error) => Err(error),
        };
        if let Some(junk) = junk.get() {
            let revision = agreed.as_ref().ok().copied().or(asked);
            self.report.add(revision, faults::JUNK.seen(quote(junk)));
        }
        Ok(agreed)
    }

    fn record(&mut self, asked: Revision, outcome: Result<Revision, ClientError>) {
        let verdict = match outcome {
            Ok(agreed) if agreed == asked => Verdict::Spoken,
            Ok(agreed) => Verdict::Countered(agreed),
            Err(error) => Verdict::Refused(error.to_string()),
        };
        self.report.verdicts.push((asked, verdict));
    }

    async fn inspect(&mut self, client: &Client) {
        if self.report.server.is_empty() && !client.server_name().is_empty() {
            let server = format!("{} {}", client.server_name(), client.server_version());
            self.report.server = quote(server.trim_end());
        }
        let inspection = Inspection::of(client).await;
        self.report.tool_count = self.report.tool_count.max(inspection.tool_count);
        self.has_hung |= inspection.has_hung;
        for finding in inspection.findings {
            self.report.add(Some(client.revision()), finding);
        }
        for call in std::mem::take(&mut self.calls) {
            if let Some(finding) = call.judge(client).await {
                self.report.add(None, finding);
            }
        }
    }

    fn judge(&mut self, shutdown: Shutdown) {
        let fault = match shutdown {
            _ if shutdown.is_clean() => return,
            Shutdown::Exited(_) => faults::FAILS_AT_END,
            _ => {
                self.is_lingering = true;
                faults::OUTLIVES_INPUT
            }
        };
        self.report
            .add(None, fault.seen(format_args!("it {shutdown}")));
    }
}
