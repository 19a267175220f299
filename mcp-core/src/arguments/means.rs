//! The parts of the reader that a tool with plain parameters does not link.

use super::deserialize::Parse;
use super::faults::Step;
use super::json::Json;
use super::pattern::Pattern;
use super::rule::Rules;
use super::unknown::PossibleAlias;
use super::variant_alias::VariantAliases;

type Discover = fn(
    &mut VariantAliases,
    &Rules,
    &Json,
    (&[Vec<Step>], &[PossibleAlias]),
    Parse<'_>,
) -> Option<Rules>;

/// What a reader has at hand, besides what every one has.
#[derive(Clone, Copy)]
pub struct Means {
    pub(super) make_pattern: fn(&str) -> Result<Pattern, String>,
    pub(super) discover_variants: Discover,
    /// Whether the schema says no more than the types do, and their reader refuses unknown keys.
    pub(super) are_types_enough: bool,
}

impl Means {
    pub(crate) const ALL: Self = Self::for_parameters(false, true);

    /// Plain parameters have no pattern, and no enum. Evaluate it in a constant, or all is linked.
    pub const fn for_parameters(are_plain: bool, have_limits: bool) -> Self {
        match are_plain {
            true => Self {
                make_pattern: |_| Err("the parameters were taken for plain ones".into()),
                discover_variants: |_, _, _, _, _| None,
                are_types_enough: !have_limits,
            },
            false => Self {
                make_pattern: Pattern::new,
                discover_variants: VariantAliases::discover,
                are_types_enough: false,
            },
        }
    }
}
