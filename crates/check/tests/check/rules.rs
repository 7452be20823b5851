//! Every rule is explained, and reports the example in its explanation.

use gfxas_check::Rule;

use crate::support::*;

#[test]
fn each_example_is_reported_by_its_rule() {
    let mut examples = 0;
    for rule in Rule::all() {
        let explanation = rule.explanation();
        let Some((_, example)) = explanation.split_once("```asm ") else { continue };
        let (mode, code) = example.split("```").next().unwrap().split_once('\n').unwrap();
        let found = found(mode, code);
        assert!(found.iter().any(|it| it.starts_with(rule.name())), "{}: {found:?}", rule.name());
        examples += 1;
    }
    assert!(examples >= 10);
}

#[test]
fn no_two_rules_share_a_name() {
    let names: std::collections::BTreeSet<_> = Rule::all().map(Rule::name).collect();
    assert_eq!(names.len(), Rule::all().count());
}
