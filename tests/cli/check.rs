//! `gfxas check`.

use serde_json::Value;

use crate::folder::Folder;

const SAXPY: &str = include_str!("../../examples/saxpy.s");

#[test]
fn a_source_and_its_binary_give_the_same_finding() {
    let folder = Folder::with(&[("k.s", &SAXPY.replace("s_waitcnt vmcnt(0)", ""))]);
    folder.pass("asm k.s -o k.co");
    for (file, line) in [("k.s", Value::from(28)), ("k.co", Value::Null)] {
        let run = folder.run(&format!("check --json {file}"));
        let report = &serde_json::from_str::<Value>(run.text()).unwrap()[0];
        let finding = &report["findings"][0];
        assert_eq!((run.status, &finding["rule"]), (1, &"read-before-wait".into()));
        assert_eq!((&finding["symbol"], &finding["location"]["line"]), (&"saxpy".into(), &line));
        assert_ne!(report["not_checked"].as_array().unwrap().len(), 0);
        folder.pass(&format!("check -q --allow read-before-wait {file}"));
    }
}

#[test]
fn a_misspelt_rule_gets_a_suggestion() {
    let run = Folder::with(&[("k.s", SAXPY)]).run("check --allow read-before-wiat k.s");
    assert!(run.status == 2 && run.stderr.contains("`read-before-wait`"), "{}", run.stderr);
}
