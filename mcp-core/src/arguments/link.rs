//! What can be known of a rule only when the rules that it refers to are compiled.

use std::sync::Arc;

use super::json::Json;
use super::number::Decimal;
use super::rule::{DEEPEST_RULES, FastPath, Property, Rule, RuleId, Rules, Size, Tag};
use super::types::Types;
use super::unchecked_limits;

/// A rule that no value could be checked against, and why.
type Unusable = (RuleId, String);

/// Completes the rules.
pub(super) fn link(rules: &mut Rules) -> Result<(), Unusable> {
    let mut progress = vec![Progress::Waiting; rules.all.len()];
    for id in 0..rules.all.len() {
        find_possible_types(rules, id, 0, &mut progress)?;
    }
    for id in 0..rules.all.len() {
        for index in 0..rules[id].unions.len() {
            link_union(rules, id, index);
        }
        if rules.generated {
            mark_nulls(rules, id);
        }
    }
    if rules.generated {
        unchecked_limits::mark(rules);
    }
    for id in 0..rules.all.len() {
        rules.all[id].number.interior = interior(&rules[id]);
        rules.all[id].fast_path = fast_path_of(&rules[id], rules.generated);
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Progress {
    Waiting,
    Started,
    /// With the length of the longest chain of rules that it applies to one value.
    Done(usize),
}

/// `depth` rules apply this one to their own value. Gives the length of its longest such chain.
fn find_possible_types(
    rules: &mut Rules,
    id: RuleId,
    depth: usize,
    progress: &mut [Progress],
) -> Result<usize, Unusable> {
    match progress[id] {
        Progress::Done(length) if depth + length <= DEEPEST_RULES => return Ok(length),
        Progress::Waiting if depth < DEEPEST_RULES => progress[id] = Progress::Started,
        Progress::Started => {
            let problem = "refers to itself without going into a property or an item, so no \
                value could be checked against it; remove the `$ref` that closes the cycle";
            return Err((id, problem.into()));
        }
        _ => {
            let problem = format!(
                "is in a chain of more than {DEEPEST_RULES} subschemas for one value; shorten it"
            );
            return Err((id, problem));
        }
    }
    let mut length = 1;
    for next in rules[id].in_place_rules().collect::<Vec<_>>() {
        length = length.max(1 + find_possible_types(rules, next, depth + 1, progress)?);
    }
    let rule = &rules[id];
    let mut possible = rule
        .all_of
        .iter()
        .fold(rule.types, |all, &id| all & rules[id].possible);
    if let Some(choices) = &rule.choices {
        possible = possible
            & choices
                .iter()
                .fold(Types::NONE, |any, value| any | Types::of(value));
    }
    for union in &rule.unions {
        possible = possible
            & union
                .branches
                .iter()
                .fold(Types::NONE, |any, &id| any | rules[id].possible);
    }
    rules.all[id].possible = possible;
    progress[id] = Progress::Done(length);
    Ok(length)
}

fn link_union(rules: &mut Rules, id: RuleId, index: usize) {
    let union = &rules[id].unions[index];
    let (branches, exclusive) = (union.branches.clone(), union.exclusive);
    let constants: Vec<_> = branches
        .iter()
        .map(|&branch| constants(rules, branch))
        .collect();
    rules.all[id].unions[index].tag = find_tag(&constants);
    if rules.generated
        && let [variants @ .., none] = &branches[..]
        && rules[*none].empty
    {
        reserve_for_absence(rules, variants, *none);
    }
    if rules.generated && exclusive {
        for (branch, constants) in branches.into_iter().zip(constants) {
            let object = &mut rules.all[branch].object;
            object.variant =
                constants.is_empty() && matches!(&*object.properties, [only] if only.required);
        }
    }
}

/// schemars gives a flattened `Option` of an enum the branch `{}`, which everything fits, and serde
/// reads a faulty variant as `None`. So that branch is kept for objects that name no variant.
fn reserve_for_absence(rules: &mut Rules, variants: &[RuleId], none: RuleId) {
    let [only] = variants else { return };
    let [union] = &rules[*only].unions[..] else {
        return;
    };
    if !union.exclusive {
        return;
    }
    let constants: Vec<_> = union
        .branches
        .iter()
        .map(|&id| constants(rules, id))
        .collect();
    let required = |&id: &RuleId| rules[id].object.required.iter().cloned();
    let keys: Vec<_> = match find_tag(&constants) {
        Some(tag) => vec![tag.key],
        None => union.branches.iter().flat_map(required).collect(),
    };
    rules.all[none].object.excluded = keys;
    rules.all[none].only_refers = false;
}

/// The keys that a rule requires, and allows one value.
fn constants(rules: &Rules, id: RuleId) -> Vec<(Arc<str>, Json)> {
    let parts = Rules::reach(&[id], |id, next| next.extend(rules[id].all_of.iter().rev()));
    let properties = parts.iter().flat_map(|&id| &rules[id].object.properties);
    let constant = |property: &Property| match rules[property.rule].choices.as_deref()? {
        [only] if property.required => Some((property.name.clone(), only.clone())),
        _ => None,
    };
    properties.filter_map(constant).collect()
}

fn find_tag(branches: &[Vec<(Arc<str>, Json)>]) -> Option<Tag> {
    branches.first()?.iter().find_map(|(key, _)| {
        let mut values: Vec<Json> = Vec::new();
        for constants in branches {
            let (_, value) = constants.iter().find(|(name, _)| name == key)?;
            if values.iter().any(|earlier| earlier.equals(value)) {
                return None;
            }
            values.push(value.clone());
        }
        Some(Tag {
            key: key.clone(),
            values,
        })
    })
}

/// An `Option` is published without its null, so a strict tool refuses one. For any other tool
/// null means absent, which differs from `None` only where there is a default.
fn mark_nulls(rules: &mut Rules, id: RuleId) {
    for index in 0..rules[id].object.properties.len() {
        let property = &rules[id].object.properties[index];
        let typed = ![Types::ANY, Types::NULL].contains(&rules[property.rule].possible);
        let refuses = !(property.required || property.takes_null)
            && if rules.strict {
                typed
            } else {
                property.defaulted
            };
        rules.all[id].object.properties[index].refuses_null = refuses;
    }
}

fn interior(rule: &Rule) -> Option<(f64, f64)> {
    let limits = &rule.number;
    let (least, greatest) = limits.type_range.unzip();
    let rounded =
        |all: [Option<Decimal>; 3]| all.into_iter().flatten().map(|limit| limit.rounded(false));
    let mut low = rounded([least, limits.minimum, limits.above]).fold(f64::NEG_INFINITY, f64::max);
    let mut high = rounded([greatest, limits.maximum, limits.below]).fold(f64::INFINITY, f64::min);
    // Zero and one are both common limits and common values. Small integers are exact as floats.
    let includes = |all: [Option<Decimal>; 2], excluded: Option<Decimal>, limit: f64| {
        let are_whole = all.into_iter().flatten().all(Decimal::is_whole);
        !rule.possible.intersects(Types::FRACTION)
            && excluded.is_none()
            && are_whole
            && limit.abs() < 1e15
    };
    low -= f64::from(u8::from(includes(
        [least, limits.minimum],
        limits.above,
        low,
    )));
    high += f64::from(u8::from(includes(
        [greatest, limits.maximum],
        limits.below,
        high,
    )));
    let rounds_again = limits.single && (limits.above.is_some() || limits.below.is_some());
    let gapless = rule.choices.is_none() && limits.step.is_none() && !rounds_again;
    (gapless && rule.types.intersects(Types::NUMBER)).then_some((low, high))
}

fn fast_path_of(rule: &Rule, generated: bool) -> FastPath {
    let alone = rule.in_place_rules().next().is_none() && rule.object.unevaluated.is_none();
    match rule.all_of[..] {
        _ if is_intricate(rule, generated) => FastPath::Never,
        [only]
            if rule.only_refers && rule.unions.is_empty() && rule.object.unevaluated.is_none() =>
        {
            FastPath::As(only)
        }
        _ if alone && !rule.only_refers => FastPath::Direct,
        _ => FastPath::InParts,
    }
}

fn is_intricate(rule: &Rule, generated: bool) -> bool {
    let object = &rule.object;
    // The fast path finds a branch that fits, and cannot show that no other does.
    let may_overlap = rule.unions.iter().any(|union| {
        union.exclusive && !generated && (union.tag.is_none() || rule.possible != Types::OBJECT)
    });
    may_overlap
        || rule.not.is_some()
        || !rule.conditions.is_empty()
        || rule.array.contains.is_some()
        || object.names.is_some()
        // Counting members means noticing those that come twice.
        || object.size != Size::ANY
        || object.properties.len() > u128::BITS as usize
        || object.required.iter().any(|key| object.property(key).is_none())
}
