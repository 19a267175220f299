//! Answering a server's questions: from the command line, or else at the terminal.

use std::sync::{Arc, Mutex};

use serde_json::{Map, Value, json};
use toolwright_client::{ClientBuilder, Question, Reply};
use toolwright_core::internal::lock;

use super::form;
use crate::schema::Shape;
use crate::terminal;

type Object = Map<String, Value>;

#[derive(clap::Args)]
pub struct Answers {
    /// Say yes to every confirmation. Forms and pages to visit are still asked.
    #[arg(long)]
    yes: bool,
    /// Fill in one form with this object. Repeat it for more forms.
    #[arg(long, value_name = "JSON", value_parser = object)]
    answer: Vec<Object>,
    /// The places of the answers that a question has taken.
    #[arg(skip)]
    used: Arc<Mutex<Vec<usize>>>,
}

impl Answers {
    /// Also with no terminal, since a server may take a client that cannot be asked for a yes.
    pub fn answering(&self) -> impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + use<> {
        let answers = Arc::new(Self {
            yes: self.yes,
            answer: self.answer.clone(),
            used: Arc::clone(&self.used),
        });
        move |builder| {
            let answers = Arc::clone(&answers);
            builder
                .capabilities(json!({"elicitation": {"form": {}, "url": {}}}))
                .on_question(move |question| ask(answers.given(&question), question))
        }
    }

    pub fn warn_of_unused(&self) {
        let used = lock(&self.used);
        for place in (0..self.answer.len()).filter(|place| !used.contains(place)) {
            // Not the answer itself, which may be a secret.
            let keys = Vec::from_iter(self.answer[place].keys().map(String::as_str)).join(", ");
            terminal::note(format_args!(
                "warning: no form took the --answer with: {keys}"
            ));
        }
    }

    /// The first unused answer whose keys fit the form, since a server may ask in any order.
    fn given(&self, question: &Question) -> Option<Reply> {
        let form = Shape::of(question.schema().unwrap_or(&Value::Null));
        let (names, required) = (form.names(), form.required());
        let fits = |answer: &Object| {
            let is_set = |name: &&str| {
                answer.contains_key(*name) || form.property(name).keyword("default").is_some()
            };
            answer.keys().all(|key| names.contains(&key.as_str())) && required.iter().all(is_set)
        };
        let mut used = lock(&self.used);
        let mut unused = (self.answer.iter().enumerate()).filter(|(at, _)| !used.contains(at));
        if let Some((place, answer)) = unused.find(|(_, answer)| fits(answer)) {
            used.push(place);
            return Some(Reply::accept(answer.clone().into()));
        }
        match self.yes && question.schema().is_some() {
            true if names.is_empty() => Some(Reply::accept(json!({}))),
            true if form::is_confirmation(&form) => Some(Reply::confirm()),
            _ => None,
        }
    }
}

async fn ask(given: Option<Reply>, question: Question) -> Reply {
    /// Held through a dialogue, since a server may ask several things at once.
    static TERMINAL: Mutex<()> = Mutex::new(());

    let (message, page) = (question.message(), question.url().unwrap_or_default());
    if let Some(reply) = given {
        terminal::note(format!("answered: {message} {page}").trim_end());
        return reply;
    }
    if !terminal::is_interactive() {
        let form = Shape::of(question.schema().unwrap_or(&Value::Null));
        let remedy = match form.names() {
            _ if !page.is_empty() => format!("--answer '{{}}' says that you will open {page}"),
            names if names.is_empty() || form::is_confirmation(&form) => "--yes confirms it".into(),
            names => format!("--answer takes a JSON object with: {}", names.join(", ")),
        };
        terminal::note(format_args!(
            "warning: no terminal, so this was cancelled: {message}\nnote: {remedy}"
        ));
        return Reply::cancel();
    }
    let dialogue = tokio::task::spawn_blocking(move || {
        let _alone = lock(&TERMINAL);
        form::answer(question.params(), &mut terminal::ask)
    });
    dialogue.await.map_or_else(|_| Reply::cancel(), Reply::raw)
}

fn object(text: &str) -> Result<Object, String> {
    serde_json::from_str(text)
        .map_err(|error| format!(r#"expected a JSON object such as {{"name": "Ada"}}: {error}"#))
}
