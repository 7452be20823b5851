//! Every rule is explained, and reports the example in its explanation.

use gfxas_check::Rule;

use crate::support::*;

#[test]
fn each_example_is_reported_by_its_rule() {
    for (rule, mode, code) in examples() {
        let found = found(mode, code);
        assert!(found.iter().any(|it| it.starts_with(rule.name())), "{}: {found:?}", rule.name());
    }
    assert!(examples().count() >= 10);
}

#[test]
fn no_two_rules_share_a_name() {
    let names: std::collections::BTreeSet<_> = Rule::all().map(Rule::name).collect();
    assert_eq!(names.len(), Rule::all().count());
}
