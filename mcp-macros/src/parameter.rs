//! A parameter: what supplies it, and its `#[arg]` options.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt as _;
use syn::{Attribute, Expr, GenericArgument, Ident, LitStr, Pat, PatType, PathArguments, Type};

use crate::errors::Errors;
use crate::limits;
use crate::options::Kind;
use crate::syntax::Settings;
use crate::tokens::{is_any, mentions};

/// The words of serde and schemars after which a field's type may lack one of their traits.
pub(crate) const CUSTOMIZING: &[&str] = &[
    "with",
    "deserialize_with",
    "schema_with",
    "skip",
    "skip_deserializing",
];

pub(crate) struct Parameter {
    /// The author's name for it, or a made-up one for a pattern.
    pub(crate) name: Ident,
    pub(crate) kind: Type,
    pub(crate) source: Source,
}

pub(crate) enum Source {
    State(Box<Type>),
    Ctx,
    Argument(Box<Argument>),
}

pub(crate) struct Argument {
    /// The attributes of its field in the generated struct.
    pub(crate) attributes: TokenStream,
    /// The word `default`, and the value after it.
    pub(crate) default: Option<(Ident, Option<Expr>)>,
    /// Absent if it is flattened.
    pub(crate) wire_name: Option<LitStr>,
    /// The function that suggests values.
    pub(crate) completion: Option<Expr>,
    /// Whether its attributes stand in for its type's `Deserialize` or `JsonSchema`.
    pub(crate) is_customized: bool,
    /// Whether the author wrote `#[serde(...)]` on it.
    pub(crate) has_serde_attribute: bool,
    /// Whether its attributes have a pattern, or are passed on and so might.
    pub(crate) may_have_pattern: bool,
    pub(crate) has_limits: bool,
    /// The type of its field, if its own type depends on the generics of a toolset.
    pub(crate) type_parameter: Option<Ident>,
}

impl Parameter {
    /// `None` if the function cannot be rewritten with it.
    pub(crate) fn parse(
        typed: &PatType,
        position: usize,
        owner: Kind,
        errors: &mut Errors,
    ) -> Option<Self> {
        let noun = owner.noun();
        let kind = (*typed.ty).clone();
        let supplied = supplied_by_server(&kind);
        if mentions(&kind, &["impl"]) {
            errors.add(
                kind,
                format!("a {noun} cannot be generic: name a concrete, owned type"),
            );
            return None;
        }
        let borrows = mentions(&kind, &["&", "'"]) && !mentions(&kind, &["static"]);
        if matches!(kind, Type::Reference(_)) || borrows {
            let fix = owned_form(&kind);
            errors.add(kind, format!("a {noun}'s parameter cannot borrow: {fix}"));
            return None;
        }

        let name = match &*typed.pat {
            Pat::Ident(binding) => Some(binding.ident.clone()),
            _ => None,
        };
        let source = match supplied {
            Some(source) => {
                for stray in typed
                    .attrs
                    .iter()
                    .filter(|one| is_any(one, &["arg", "serde", "schemars"]))
                {
                    errors.add(
                        stray,
                        "the server supplies this parameter: remove the attribute",
                    );
                }
                source
            }
            None => Source::Argument(Box::new(Argument::parse(
                typed,
                name.as_ref(),
                owner,
                errors,
            ))),
        };
        Some(Self {
            name: name.unwrap_or_else(|| format_ident!("parameter_{position}")),
            kind,
            source,
        })
    }
}

fn owned_form(borrowed: &Type) -> &'static str {
    match borrowed {
        Type::Reference(to) if supplied_by_server(&to.elem).is_some() => "remove the `&`",
        Type::Reference(to) if matches!(*to.elem, Type::Slice(_)) => "take a `Vec`",
        _ if mentions(borrowed, &["str"]) => "take a `String`",
        _ => "take an owned value, or `State<T>` for what the server shares",
    }
}

/// Refuses two arguments of one name, of which the second could never be given.
pub(crate) fn refuse_namesakes(parameters: &mut [Parameter], errors: &mut Errors) {
    let mut seen = Vec::new();
    for parameter in parameters {
        if let Source::Argument(argument) = &mut parameter.source
            && let Some(name) = &argument.wire_name
        {
            if seen.contains(&name.value()) {
                let message = format!("two arguments are named `{}`: rename one", name.value());
                errors.add(name, message);
                argument.attributes = quote!(#[serde(rename = "")]);
            }
            seen.push(name.value());
        }
    }
}

/// Told by syntax. The generated call confirms it, since it passes the real types.
fn supplied_by_server(kind: &Type) -> Option<Source> {
    let segment = match kind {
        Type::Group(group) => return supplied_by_server(&group.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    match &segment.arguments {
        PathArguments::None if segment.ident == "Ctx" => Some(Source::Ctx),
        PathArguments::AngleBracketed(generics) if segment.ident == "State" => {
            match generics.args.first()? {
                GenericArgument::Type(state) => Some(Source::State(Box::new(state.clone()))),
                _ => None,
            }
        }
        _ => None,
    }
}

impl Argument {
    fn parse(typed: &PatType, name: Option<&Ident>, owner: Kind, errors: &mut Errors) -> Self {
        let ours = typed
            .attrs
            .iter()
            .filter(|attribute| is_any(attribute, &["arg"]));
        let lists: Vec<_> = ours
            .filter_map(|one| errors.keep(one.parse_args()))
            .collect();
        let mut settings = Settings::parse(lists, errors);
        let passed: Vec<&Attribute> = typed
            .attrs
            .iter()
            .filter(|one| is_any(one, &["doc", "serde", "schemars"]))
            .collect();
        let mut attributes = quote!(#(#passed)*);
        let is_customized =
            mentions(&attributes, CUSTOMIZING) || mentions(&attributes, &["default"]);

        let (default, limits) = (settings.take("default"), limits::attributes(&mut settings));
        let (rename, flatten) = (settings.string("rename"), settings.flag("flatten"));
        if let Some(word) = &flatten
            && (default.is_some() || rename.is_some() || !limits.is_empty())
        {
            let fix = "put `#[serde(...)]` or `#[schemars(...)]` on the struct's own fields";
            settings
                .errors
                .add(word, format!("`flatten` takes no other option: {fix}"));
        }
        let is_passed_on = |one: &&Attribute| !is_any(one, &["doc"]);
        let may_have_pattern =
            passed.iter().any(is_passed_on) || limits.to_string().contains("pattern");
        let has_limits = !limits.is_empty();
        attributes.extend(limits);
        attributes.extend(rename.iter().map(|name| quote!(#[serde(rename = #name)])));
        attributes.extend(flatten.iter().map(|word| quote!(#[serde(#word)])));
        let own_name = name.map(|name| LitStr::new(&name.unraw().to_string(), name.span()));
        let wire_name = rename.or(own_name).filter(|_| flatten.is_none());
        if wire_name.is_none() && flatten.is_none() {
            let fix = "give the parameter one, or make a struct's fields the arguments with `#[arg(flatten)]`";
            settings
                .errors
                .add(&typed.pat, format!("an argument needs a name: {fix}"));
        }

        let mut completion = None;
        if owner == Kind::Tool {
            let header = settings.string("header");
            attributes
                .extend(header.map(|name| quote!(#[schemars(extend("x-mcp-header" = #name))])));
        } else {
            completion = settings.value("complete", "function");
        }
        settings.refuse_the_rest();
        Self {
            attributes,
            default,
            wire_name,
            completion,
            is_customized,
            has_serde_attribute: passed.iter().any(|one| is_any(one, &["serde"])),
            may_have_pattern,
            has_limits,
            type_parameter: None,
        }
    }
}
