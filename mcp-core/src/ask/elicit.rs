//! Questions to the user: confirmations, forms and pages.

use schemars::JsonSchema;
use schemars::generate::Contract;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Question;
use crate::arguments::{Means, Reader};
use crate::ctx::Ctx;
use crate::error::{Error, Result};
use crate::schema::{self, Describe};
use crate::values::{AskError, Capability, Unconfirmed};

/// What the user did with a question.
///
/// ```
/// # use toolwright::prelude::*;
/// assert_eq!(Answer::Accepted(3).accepted(), Some(3));
/// assert_eq!(Answer::<u8>::Declined.accepted(), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    /// They answered.
    Accepted(T),
    /// They said no.
    Declined,
    /// They dismissed it without choosing.
    Cancelled,
}

impl<T> Answer<T> {
    /// The answer, if there is one.
    pub fn accepted(self) -> Option<T> {
        match self {
            Self::Accepted(answer) => Some(answer),
            Self::Declined | Self::Cancelled => None,
        }
    }

    fn read(
        reply: &Value,
        content: impl FnOnce(&Value) -> Result<T, AskError>,
    ) -> Result<Self, AskError> {
        Ok(match reply["action"].as_str() {
            Some("accept") => Self::Accepted(content(&reply["content"])?),
            Some("decline") => Self::Declined,
            _ => Self::Cancelled,
        })
    }
}

impl Ctx {
    /// Asks the user for a yes. A decline, a cancel and an unticked box are all `false`.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// /// Offer a dessert.
    /// #[tool]
    /// async fn dessert(ctx: Ctx) -> Result<bool> {
    ///     Ok(ctx.confirm("Add a dessert?").await?)
    /// }
    ///
    /// let client = TestClient::new(server!().tool(dessert));
    /// assert_eq!(client.will_decline().call("dessert", json!({})).await?.text(), "false");
    /// # Ok(()) }
    /// ```
    pub fn confirm(&self, message: impl Into<String>) -> Question<bool> {
        // Not an empty form: some hosts cannot show one, and others accept it unseen.
        let form = json!({
            "type": "object",
            "properties": {"confirm": {"type": "boolean", "title": "Confirm", "default": true}},
            "required": ["confirm"],
        });
        let is_yes =
            |reply: Value| Ok(reply["action"] == "accept" && reply["content"]["confirm"] == true);
        Question::new(
            self,
            Capability::Forms,
            form_params(message.into(), form),
            is_yes,
        )
        .confirmation()
    }

    /// Goes on only after the user's yes. This is what `#[tool(confirm)]` calls.
    ///
    /// Unlike [`confirm`](Self::confirm), it honours [`Unconfirmed::TrustHost`].
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// /// Pay the bill.
    /// #[tool]
    /// async fn pay(ctx: Ctx) -> Result<&'static str> {
    ///     let total = 56.5;
    ///     ctx.require_confirmation(format!("Pay {total}?")).await?;
    ///     Ok("Paid.")
    /// }
    ///
    /// let client = TestClient::new(server!().tool(pay));
    /// assert_eq!(client.will_confirm().call("pay", json!({})).await?.text(), "Paid.");
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// The error for the handler to return, unless the user said yes.
    pub async fn require_confirmation(&self, message: impl Into<String>) -> Result<()> {
        // The server that faces the host decides, not one that it has mounted.
        let policy = self.context().server.inner.settings.unconfirmed;
        let is_left_to_host =
            policy == Unconfirmed::TrustHost && !self.client().supports(Capability::Forms);
        if is_left_to_host || self.confirm(message).await? {
            return Ok(());
        }
        Err(Error::tool(
            "The user did not confirm, so nothing was done.",
        ))
    }

    /// Asks the user to fill in a form, made from the fields of `T`. The answer is checked.
    ///
    /// A form is flat: strings, numbers, booleans, enums and lists of an enum. Never ask for a
    /// password or a key this way; use [`elicit_url`](Self::elicit_url).
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// #[toolwright::data]
    /// struct Party { people: u8 }
    ///
    /// /// Ask how many will come.
    /// #[tool]
    /// async fn seats(ctx: Ctx) -> Result<u8> {
    ///     let party = ctx.elicit::<Party>("How many are you?").await?;
    ///     Ok(party.accepted().map_or(0, |party| party.people))
    /// }
    ///
    /// let client = TestClient::new(server!().tool(seats));
    /// client.will_accept(json!({"people": 4}));
    /// assert_eq!(client.call("seats", json!({})).await?.text(), "4");
    /// # Ok(()) }
    /// ```
    pub fn elicit<T>(&self, message: impl Into<String>) -> Question<Answer<T>>
    where
        T: DeserializeOwned + JsonSchema + 'static,
    {
        self.form(message.into(), generated_form(schema::describe::<T>()))
    }

    /// [`elicit`](Self::elicit) with a hand-written form, which the answer is checked against.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json};
    /// use toolwright::serde_json::Value;
    ///
    /// async fn pick(ctx: &Ctx, free: &[&str]) -> Result<Answer<Value>> {
    ///     let room = json!({"type": "string", "enum": free});
    ///     let form = json!({"type": "object", "properties": {"room": room}, "required": ["room"]});
    ///     Ok(ctx.elicit_with_schema("Which room?", form).await?)
    /// }
    /// ```
    pub fn elicit_with_schema<T: DeserializeOwned + 'static>(
        &self,
        message: impl Into<String>,
        form: Value,
    ) -> Question<Answer<T>> {
        let reader = Reader::hand_written(&form, false).map_err(|problems| problems.join("; "));
        self.form(message.into(), reader.map(|reader| (form, reader)))
    }

    /// Asks the user to open a page, for what must not pass through the client.
    ///
    /// `Accepted` means that they agreed to open it, not that they have finished there.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Take a deposit.
    /// #[tool]
    /// async fn deposit(ctx: Ctx) -> Result<&'static str> {
    ///     Ok(match ctx.elicit_url("Pay the deposit", "https://example.com/pay").await? {
    ///         Answer::Accepted(()) => "The user has gone to the payment page.",
    ///         _ => "The user would rather not pay now.",
    ///     })
    /// }
    /// ```
    pub fn elicit_url(
        &self,
        message: impl Into<String>,
        url: impl Into<String>,
    ) -> Question<Answer<()>> {
        let params = json!({"mode": "url", "message": message.into(), "url": url.into()});
        Question::new(self, Capability::Urls, params, |reply| {
            Answer::read(&reply, |_| Ok(()))
        })
    }

    fn form<T: DeserializeOwned + 'static>(
        &self,
        message: String,
        form: Result<(Value, Reader), String>,
    ) -> Question<Answer<T>> {
        let (form, reader) = match form {
            Ok(parts) => parts,
            Err(reason) => return Question::invalid(self, Capability::Forms, reason),
        };
        Question::new(
            self,
            Capability::Forms,
            form_params(message, form),
            move |reply| {
                Answer::read(&reply, |content| {
                    let content = if content.is_null() {
                        "{}".into()
                    } else {
                        content.to_string()
                    };
                    reader
                        .read(&content)
                        .map_err(|faults| AskError::InvalidAnswer(faults.to_string()))
                })
            },
        )
    }
}

fn generated_form(describe: Describe) -> Result<(Value, Reader), String> {
    let exact = schema::exact(describe, Contract::Deserialize);
    let reader =
        Reader::generated(&exact, false, Means::ALL).map_err(|problems| problems.join("; "));
    Ok((schema::form(&exact)?, reader?))
}

fn form_params(message: String, form: Value) -> Value {
    json!({"mode": "form", "message": message, "requestedSchema": form})
}
