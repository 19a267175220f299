//! The browser of a person whom the issuer lets through at once.

use toolwright::Result;

/// Follows the redirects from `url`.
pub async fn visit(url: String) -> Result<()> {
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()?;
    client.get(url).send().await?.error_for_status()?;
    Ok(())
}
