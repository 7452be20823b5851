//! `--help` and completions.

use crate::gfxas;

/// The commands that a page of help lists.
fn listed(page: &str) -> Vec<String> {
    let lines = page.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(String::from).collect()
}

#[test]
fn every_command_has_an_example() {
    let (mut paths, mut commands) = (vec![String::new()], 0);
    while let Some(path) = paths.pop() {
        let run = gfxas(&Vec::from_iter(path.split_whitespace().chain(["--help"])), b"");
        let examples = run.text().split_once("Example").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("gfxas{path} ")), "{path}");
        commands += 1;
        paths.extend(listed(run.text()).iter().map(|name| format!("{path} {name}")));
    }
    assert!(commands > 12);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(gfxas(&["completions", shell], b"").text().contains("allow-undefined"), "{shell}");
    }
}
