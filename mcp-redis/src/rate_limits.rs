//! Rate limits that count the calls of all replicas.

use std::time::Duration;

use toolwright_core::internal::backend::{Charge, StoreError};

use crate::link::Link;
use crate::script::{micros, millis, script};

pub(crate) async fn charge(
    link: &Link,
    charge: Charge<'_>,
) -> Result<Result<(), Duration>, StoreError> {
    // As JSON, no name and subject can spell another pair's.
    let budget = serde_json::json!([charge.limit, charge.caller]).to_string();
    let mut script = link.prepare(script!("charge"));
    script.arg((budget, charge.calls, micros(charge.period), charge.round));
    script.arg(millis(charge.question_timeout));
    Ok(match link.invoke(&script).await? {
        0 => Ok(()),
        wait => Err(Duration::from_micros(wait)),
    })
}
