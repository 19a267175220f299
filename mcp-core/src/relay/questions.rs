//! Putting another server's questions to the client.

use serde_json::{Value, json};

use crate::ctx::Ctx;
use crate::schema::walk::ORDER;
use crate::values::{Ask, AskError, Capability};
use crate::wire::{self, TreeBudget, for_each_member};

/// Asks a client that takes requests. `params` is the question's JSON.
pub async fn ask(ctx: &Ctx, kind: Capability, params: &str) -> Result<Value, AskError> {
    let tree = { TreeBudget::SMALL }.parse(params);
    let mut tree = Some(tree.map_err(AskError::InvalidQuestion)?).filter(Value::is_object);
    let form = tree.as_mut().and_then(|it| it.get_mut("requestedSchema"));
    if let Some(Value::Object(form)) = form {
        // A person fills a form in from the top, and a tree has sorted its fields.
        let mut order = Vec::new();
        wire::for_each_at(params, &["requestedSchema", "properties"], &mut |fields| {
            for_each_member(fields.get(), |name, _| order.push(Value::from(name)));
        });
        form.insert(ORDER.into(), order.into());
    }
    let ask = Ask {
        kind,
        params: tree.unwrap_or_else(|| json!({})),
        key: None,
        is_confirmation: false,
    };
    ctx.ask(ask).await
}

/// Fails, as [`ask`] would, unless the client takes this kind of question.
pub fn require(ctx: &Ctx, kind: Capability) -> Result<(), AskError> {
    ctx.require(kind)
}

/// Whether `reply` has the form of an answer to such a question.
pub fn is_answer(kind: Capability, reply: &Value) -> bool {
    kind.is_answered_by(reply)
}
