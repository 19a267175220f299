//! The options of `#[tool]`, `#[resource]` and `#[prompt]`, as calls on their builders.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt as _;
use syn::{Attribute, Expr, Ident, LitStr};

use crate::errors::Errors;
use crate::function::Function;
use crate::syntax::{Settings, default_root, string_literal};
use crate::tokens::hygienic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Tool,
    Resource,
    Prompt,
}

impl Kind {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
        }
    }

    /// The type of the entry.
    pub(crate) fn type_name(self) -> Ident {
        match self {
            Self::Tool => format_ident!("Tool"),
            Self::Resource => format_ident!("Resource"),
            Self::Prompt => format_ident!("Prompt"),
        }
    }

    /// What an attribute such as `#[tool]` or `#[toolwright::tool]` makes.
    pub(crate) fn of(attribute: &Attribute) -> Option<Self> {
        let name = &attribute.path().segments.last()?.ident;
        let all = [Self::Tool, Self::Resource, Self::Prompt];
        all.into_iter().find(|kind| name == kind.noun())
    }
}

pub(crate) struct Options {
    /// The path of the `toolwright` crate.
    pub(crate) root: TokenStream,
    /// The builder, up to its handler.
    pub(crate) builder: TokenStream,
    /// The calls on what the handler returns.
    pub(crate) finishing: TokenStream,
    pub(crate) confirm: Option<LitStr>,
    /// Whether the task begins after the confirmation, and not after the check of the arguments.
    pub(crate) starts_when_confirmed: bool,
    /// The function that lists what a template holds.
    pub(crate) list: Option<Expr>,
}

impl Options {
    /// `inherited_root` is the path of `toolwright` that the function's toolset uses.
    pub(crate) fn parse(
        kind: Kind,
        list: TokenStream,
        function: &Function,
        inherited_root: Option<&TokenStream>,
        errors: &mut Errors,
    ) -> Self {
        let mut settings = Settings::parse([list], errors);
        let ident = &function.signature.ident;
        let name = settings.string("name");
        let name = name.unwrap_or_else(|| LitStr::new(&ident.unraw().to_string(), ident.span()));
        let title = settings.string("title").map(|title| quote!(.title(#title)));
        let is_attempted = settings.attempts("description");
        let written = settings.value("description", "\"...\"");
        let is_reported = is_attempted && written.is_none();
        let description = written
            .and_then(|value| constant_text(&value))
            .or_else(|| function.documentation());
        if kind == Kind::Tool && description.is_none() && !is_reported {
            let fix = "write a `///` comment above it, or set `description = \"...\"`";
            settings
                .errors
                .add(ident, format!("a tool needs a description: {fix}"));
        }

        let (builder, finishing, confirm, list) = Default::default();
        let root = settings.renamed_root().or_else(|| inherited_root.cloned());
        let mut options = Self {
            root: root.unwrap_or_else(default_root),
            builder,
            finishing,
            confirm,
            starts_when_confirmed: false,
            list,
        };
        let root = &options.root;
        match kind {
            Kind::Tool => options.read_tool(&name, &mut settings),
            Kind::Resource => options.read_resource(&name, &mut settings),
            Kind::Prompt => options.builder = quote!(#root::Prompt::builder(#name)),
        }
        settings.refuse_the_rest();
        options.builder.extend(
            title
                .into_iter()
                .chain(description.map(|text| quote!(.description(#text)))),
        );
        options
    }

    fn read_tool(&mut self, name: &LitStr, settings: &mut Settings<'_>) {
        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        if !(1..=128).contains(&name.value().len()) || !name.value().bytes().all(is_legal) {
            let rule = "a tool's name is 1 to 128 ASCII letters, digits, `_`, `-` or `.`";
            settings.errors.add(
                name,
                format!("{rule}: set such a `name`, and put this text in `title`"),
            );
        }
        let effects = ["read_only", "destructive", "additive"].map(|flag| settings.flag(flag));
        let effects: Vec<Ident> = effects.into_iter().flatten().collect();
        if let [first, second, ..] = &effects[..] {
            settings.errors.add(
                second,
                format!("`{second}` contradicts `{first}`: keep one of them"),
            );
        }
        let flags =
            ["idempotent", "closed_world", "strict", "app_only"].map(|flag| settings.flag(flag));
        let flags = effects.into_iter().chain(flags.into_iter().flatten());
        let scope = settings.string("scope").map(|scope| quote!(.scope(#scope)));
        let app = settings.string_like("app", "\"ui://weather/forecast\"");
        if let Some(uri) = app.as_ref().filter(|uri| !uri.value().starts_with("ui://")) {
            let rule = "an app's URI starts with `ui://`, as in \"ui://weather/forecast\"";
            settings.errors.add(uri, rule);
        }
        let app = app.map(|uri| quote!(.app(#uri)));
        let (root, means) = (&self.root, hygienic("means"));
        self.builder =
            quote!(#root::__private::tool_builder(#name, #means) #(.#flags())* #scope #app);

        let timeout = settings.string_like("timeout", "\"30s\"");
        if let Some(limit) = timeout.and_then(|text| settings.errors.keep(milliseconds(&text))) {
            let limit = quote!(::core::time::Duration::from_millis(#limit));
            self.finishing = quote!(.middleware(#root::Timeout::new(#limit)));
        }
        self.confirm = settings.string_like("confirm", "\"Delete {name}?\"");
        self.read_task(settings);
    }

    fn read_task(&mut self, settings: &mut Settings<'_>) {
        let is_attempted = settings.attempts("task");
        let (task, by_hand) = (settings.take("task"), settings.flag("manual_start"));
        let Some((_, value)) = task else {
            if let Some(flag) = by_hand.filter(|_| !is_attempted) {
                (settings.errors).add(flag, "`manual_start` is for a task: add `task`");
            }
            return;
        };
        match value {
            None => self.builder.extend(quote!(.task())),
            Some(value) if string_literal(&value).is_some_and(|it| it.value() == "required") => {
                self.builder.extend(quote!(.task_required()));
            }
            Some(value) => {
                (settings.errors).add(value, "write `task` alone, or `task = \"required\"`")
            }
        }
        self.starts_when_confirmed = self.confirm.is_some() && by_hand.is_none();
        if self.starts_when_confirmed || by_hand.is_some() {
            self.builder.extend(quote!(.manual_start()));
        }
    }

    fn read_resource(&mut self, name: &LitStr, settings: &mut Settings<'_>) {
        if !settings.attempts("uri") {
            let fix = "`#[resource(uri = \"note://{id}\")]`";
            settings
                .errors
                .add(name, format!("a resource needs a URI: {fix}"));
        }
        let uri = settings.string("uri").unwrap_or_else(|| name.clone());
        let mime_type = settings
            .string("mime_type")
            .map(|mime_type| quote!(.mime_type(#mime_type)));
        let root = &self.root;
        self.builder = quote!(#root::Resource::builder(#uri, #name) #mime_type);
        self.list = settings.value("list", "function");
    }
}

/// A string literal or a constant expression, as a `&str`. `None` for a blank literal.
fn constant_text(value: &Expr) -> Option<TokenStream> {
    match string_literal(value) {
        Some(text) => (!text.value().trim().is_empty()).then(|| text.to_token_stream()),
        None => Some(quote!(const { let text: &str = #value; text })),
    }
}

fn milliseconds(duration: &LitStr) -> syn::Result<u64> {
    let text = duration.value();
    let in_unit = |(unit, scale): (&str, u64)| {
        text.strip_suffix(unit)?
            .trim()
            .parse::<u64>()
            .ok()?
            .checked_mul(scale)
    };
    let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
    units
        .into_iter()
        .find_map(in_unit)
        .filter(|&limit| limit > 0)
        .ok_or_else(|| {
            let fix = "write a whole number and a unit, as in \"500ms\", \"30s\", \"5m\" or \"1h\"";
            syn::Error::new(duration.span(), format!("this is not a time limit: {fix}"))
        })
}
