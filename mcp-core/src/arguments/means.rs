//! The code for schemas and arguments that a tool with plain parameters does not link.

use serde_json::Value;

use super::deserialize::Parse;
use super::faults::Step;
use super::json::Json;
use super::pattern::Pattern;
use super::rule::Rules;
use super::unknown::PossibleAlias;
use super::variant_alias::VariantAliases;
use crate::schema;

type Discover = fn(
    &mut VariantAliases,
    &Rules,
    &Json,
    (&[Vec<Step>], &[PossibleAlias]),
    Parse<'_>,
) -> Option<Rules>;

/// What a tool has at hand, besides what every one has.
#[derive(Clone, Copy)]
pub struct Means {
    pub(crate) apply_limits: fn(&mut Value) -> Vec<String>,
    pub(crate) publish: fn(&Value) -> Result<Value, String>,
    pub(super) make_pattern: fn(&str) -> Result<Pattern, String>,
    pub(super) discover_variants: Discover,
    /// Whether the schema says no more than the types do, and their reader refuses unknown keys.
    pub(super) are_types_enough: bool,
}

impl Means {
    pub(crate) const ALL: Self = Self::for_parameters(false, true);

    /// Plain parameters have no pattern, enum or reference. Evaluate it in a constant, or all is linked.
    pub const fn for_parameters(are_plain: bool, have_limits: bool) -> Self {
        match are_plain {
            true => Self {
                apply_limits: match have_limits {
                    true => schema::apply_limits,
                    false => |_| Vec::new(),
                },
                publish: schema::plain_input,
                make_pattern: |_| Err("the parameters were taken for plain ones".into()),
                discover_variants: |_, _, _, _, _| None,
                are_types_enough: !have_limits,
            },
            false => Self {
                apply_limits: schema::apply_limits,
                publish: schema::input,
                make_pattern: Pattern::new,
                discover_variants: VariantAliases::discover,
                are_types_enough: false,
            },
        }
    }
}
