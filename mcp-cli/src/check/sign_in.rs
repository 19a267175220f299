//! What stands between a host and a protected server.

use toolwright_client::internal::{Audit, Flaw};

use super::faults;
use super::report::Finding;

pub fn findings(audit: Audit) -> impl Iterator<Item = Finding> {
    let findings = audit.flaws.into_iter().map(|flaw| match flaw {
        Flaw::NoChallenge => faults::NO_CHALLENGE.found(),
        Flaw::NoMetadata => faults::NO_METADATA.found(),
        Flaw::OldMetadata => faults::OLD_METADATA.found(),
        Flaw::Unusable(cause) => faults::CANNOT_SIGN_IN.seen(cause),
        Flaw::NoRegistration => faults::NO_REGISTRATION.found(),
        Flaw::OfflineScope => faults::OFFLINE_SCOPE.found(),
    });
    // A host that is given the same header never signs in.
    findings.map(move |finding| match audit.has_own_credentials {
        true => finding.into_warning(),
        false => finding,
    })
}
