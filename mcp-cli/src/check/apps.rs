//! Reading the pages that tools link to, as a host with apps would.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolwright_client::{Client, ClientError};
use toolwright_core::internal::apps::{SCHEME, link};
use toolwright_core::lint;

use super::report::Finding;

/// The error is a failure of the connection, which says nothing of the page.
pub async fn of_links(client: &Client, tools: &[Value]) -> Result<Vec<Finding>, ClientError> {
    let uris: BTreeSet<_> = tools.iter().filter_map(link).collect();
    let mut pages = Vec::new();
    for uri in uris.into_iter().filter(|uri| uri.starts_with(SCHEME)) {
        match client.read(uri).await {
            Ok(parts) => {
                let page = parts.first();
                pages.extend(page.map(|page| json!({"uri": uri, "mimeType": page.mime_type()})));
            }
            Err(error) if error.rpc().is_none() => return Err(error),
            Err(_) => {}
        }
    }
    let findings = lint::check_apps(tools, &pages);
    Ok(findings.iter().map(Finding::from).collect())
}
