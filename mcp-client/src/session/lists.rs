//! Reading a server's lists, from all pages.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use toolwright_core::RpcError;
use toolwright_core::internal::headers::mirrored_arguments;
use toolwright_core::internal::wire::TreeBudget;
use toolwright_core::internal::{lock, wire};

use super::Session;
use crate::error::{ClientError, excerpt};
use crate::listing::ToolInfo;
use crate::settings::RequestOptions;

const MAX_PAGES: usize = 1000;

impl Session {
    /// The entries under `key` of all pages.
    pub(crate) async fn list(
        self: &Arc<Self>,
        method: &str,
        key: &str,
    ) -> Result<Vec<Value>, ClientError> {
        self.entries(&self.pages(method, key, None).await?)
    }

    fn entries(&self, pages: &[String]) -> Result<Vec<Value>, ClientError> {
        let (mut entries, mut budget) = (Vec::new(), self.connection.settings.result_budget());
        for page in pages {
            if let Value::Array(page) = budget.parse(page).map_err(ClientError::bad_result)? {
                entries.extend(page);
            }
        }
        Ok(entries)
    }

    /// The JSON of the array under `key` in each page. All share one timeout and one limit.
    pub(crate) async fn pages(
        self: &Arc<Self>,
        method: &str,
        key: &str,
        limit: Option<Duration>,
    ) -> Result<Vec<String>, ClientError> {
        let settings = &self.connection.settings;
        let (start, limit) = (Instant::now(), limit.unwrap_or(settings.timeout));
        let (mut pages, mut cursors) = (Vec::<String>::new(), HashSet::new());
        let (mut bytes, mut params) = (0, json!({}));
        for _ in 0..MAX_PAGES {
            let options =
                RequestOptions::within(limit.saturating_sub(self.connection.elapsed(start)));
            let json = match self.send_in_session(method, &mut params, &options).await {
                Err(error) if self.is_not_offered(method, &error) => return Ok(pages),
                json => json?,
            };
            let items = items(&json, key).map_err(|fault| {
                ClientError::protocol(format!("the result of `{method}` {fault}"))
            })?;
            let cursor = wire::member(&json, "nextCursor").map(|cursor| cursor.get());
            bytes += items.len() + cursor.map_or(0, str::len);
            if bytes > settings.max_message_bytes {
                return Err(ClientError::too_long(settings.max_message_bytes));
            }
            let repeated = cursor.filter(|&cursor| !cursors.insert(cursor.to_owned()));
            // A server that ignores the cursor has sent an earlier page again.
            if repeated.is_none() || pages.iter().all(|page| page != items) {
                pages.push(items.into());
            }
            if let Some(cursor) = repeated {
                settings.warn(format!(
                    "`{method}` gave the cursor {} twice, so the list is taken to end there: \
                     the last page must have no `nextCursor`",
                    excerpt(cursor)
                ));
            }
            let Some(cursor) = cursor.filter(|_| repeated.is_none()) else {
                return Ok(pages);
            };
            let cursor = { TreeBudget::SMALL }.parse(cursor);
            params = json!({"cursor": cursor.map_err(ClientError::bad_result)?});
        }
        Err(ClientError::protocol(format!(
            "`{method}` has more than {MAX_PAGES} pages"
        )))
    }

    /// Whether `error` only says that the server has nothing of this kind.
    fn is_not_offered(&self, method: &str, error: &ClientError) -> bool {
        // Templates have no capability of their own, and many servers with resources lack them.
        let capability = method.trim_end_matches("/list");
        error.has_code(RpcError::METHOD_NOT_FOUND) && self.server.capabilities[capability].is_null()
    }

    /// Each tool, and its JSON as it was written.
    pub(crate) async fn tools(
        self: &Arc<Self>,
        limit: Option<Duration>,
    ) -> Result<Vec<(ToolInfo, String)>, ClientError> {
        let pages = self.pages("tools/list", "tools", limit).await?;
        let (mut entries, mut tools) = (self.entries(&pages)?.into_iter(), Vec::new());
        for page in &pages {
            wire::for_each_item(page, |json| {
                tools.extend(entries.next().map(|it| (ToolInfo(it), json.get().into())));
            });
        }
        if self.mirrors_arguments() {
            let mut mirrored = HashMap::new();
            tools.retain(|(tool, _)| match mirrored_arguments(tool.input_schema()) {
                Ok(arguments) => {
                    mirrored.insert(tool.name().to_owned(), arguments);
                    true
                }
                Err(fault) => {
                    let (tool, fault) = (excerpt(tool.name()), excerpt(&fault));
                    tracing::warn!("the tool `{tool}` is left out: {fault}");
                    false
                }
            });
            *lock(&self.mirrored) = Some(mirrored);
        }
        Ok(tools)
    }
}

/// The array of a page. The error completes a sentence about the result.
fn items<'a>(json: &'a str, key: &str) -> Result<&'a str, String> {
    let kind = wire::member(json, "resultType").and_then(wire::string);
    if let Some(kind) = kind.filter(|kind| kind != "complete") {
        return Err(format!("has the unknown `resultType` `{}`", excerpt(&kind)));
    }
    let items = wire::member(json, key).map(|items| items.get());
    (items.filter(|items| items.starts_with('['))).ok_or_else(|| format!("has no array `{key}`"))
}
