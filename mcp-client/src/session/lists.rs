//! Reading a server's lists, from all pages.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::Instant;
use toolwright_core::RpcError;
use toolwright_core::internal::client::take_items;
use toolwright_core::internal::headers::mirrored_arguments;
use toolwright_core::internal::{lock, wire};

use super::Session;
use crate::error::{ClientError, excerpt};
use crate::listing::ToolInfo;
use crate::settings::RequestOptions;

const MAX_PAGES: usize = 1000;

impl Session {
    /// The entries under `key` of all pages, which share one timeout and their limits.
    pub(crate) async fn list(
        self: &Arc<Self>,
        method: &str,
        key: &str,
    ) -> Result<Vec<Value>, ClientError> {
        self.list_within(method, key, &RequestOptions::default())
            .await
    }

    async fn list_within(
        self: &Arc<Self>,
        method: &str,
        key: &str,
        options: &RequestOptions,
    ) -> Result<Vec<Value>, ClientError> {
        let settings = &self.connection.settings;
        let (start, limit) = (Instant::now(), options.timeout.unwrap_or(settings.timeout));
        let (mut entries, mut bytes, mut params) = (Vec::new(), 0, json!({}));
        let mut budget = settings.result_budget();
        for _ in 0..MAX_PAGES {
            let options =
                RequestOptions::within(limit.saturating_sub(self.connection.elapsed(start)));
            let json = match self.send_in_session(method, &mut params, &options).await {
                Err(error) if self.is_not_offered(method, &error) => return Ok(entries),
                json => json?,
            };
            let items = wire::member(&json, key).filter(|items| items.get().starts_with('['));
            let Some(items) = items else {
                let message = format!("the result of `{method}` has no array `{key}`");
                return Err(ClientError::protocol(message));
            };
            bytes += items.get().len();
            if bytes > settings.max_message_bytes {
                return Err(ClientError::too_long(settings.max_message_bytes));
            }
            let mut page = budget.parse(&json).map_err(ClientError::bad_result)?;
            entries.extend(take_items(&mut page, key));
            if page["nextCursor"].is_null() {
                return Ok(entries);
            }
            params = json!({"cursor": page["nextCursor"]});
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

    pub(crate) async fn tools(self: &Arc<Self>) -> Result<Vec<ToolInfo>, ClientError> {
        self.tools_within(&RequestOptions::default()).await
    }

    pub(super) async fn tools_within(
        self: &Arc<Self>,
        options: &RequestOptions,
    ) -> Result<Vec<ToolInfo>, ClientError> {
        let entries = self.list_within("tools/list", "tools", options).await?;
        let mut tools: Vec<ToolInfo> = entries.into_iter().map(ToolInfo).collect();
        if self.mirrors_arguments() {
            let mut mirrored = HashMap::new();
            tools.retain(|tool| match mirrored_arguments(tool.input_schema()) {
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
