//! Findings in SARIF 2.1.0, the format that code-scanning services read.

use std::collections::BTreeMap;

use gfxas_diag::{Diagnostic, Location};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};

use crate::{Level, Report, Rule};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// What must be escaped in a path for it to be a relative URI.
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A SARIF log of one run, which `serde` writes as JSON.
#[derive(Default)]
pub struct Sarif {
    rules: BTreeMap<&'static str, Descriptor>,
    results: Vec<Outcome>,
    notifications: Vec<Outcome>,
}

#[derive(Serialize)]
struct Text {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    id: &'static str,
    short_description: Text,
    full_description: Text,
    default_configuration: Configuration,
}

#[derive(Serialize)]
struct Configuration {
    level: Level,
}

/// A result or, without a rule, a notification.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    rule_id: Option<&'static str>,
    level: Level,
    message: Text,
    locations: Vec<SarifLocation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related_locations: Vec<SarifLocation>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifLocation {
    id: usize,
    physical_location: PhysicalLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Text>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Artifact,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<Region>,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: usize,
}

impl SarifLocation {
    /// A place in a binary has no line, so it is given as the file `path`, and told in words.
    fn new(id: usize, path: &str, location: &Location, note: Option<&str>) -> Self {
        let Location { line, column, .. } = *location;
        let region = (line > 0).then_some(Region { start_line: line, start_column: column });
        let in_words = (line == 0).then(|| format!("{location}: {}", location.excerpt));
        let text =
            [note.map(String::from), in_words].into_iter().flatten().reduce(|a, b| a + ": " + &b);
        let path = if line > 0 { &location.file } else { path };
        let uri = utf8_percent_encode(&path.replace(std::path::MAIN_SEPARATOR, "/"), NOT_IN_PATHS)
            .to_string();
        let physical_location = PhysicalLocation { artifact_location: Artifact { uri }, region };
        Self { id, physical_location, message: text.map(|text| Text { text }) }
    }
}

impl Outcome {
    fn new(path: &str, rule: Option<&'static Rule>, diagnostic: &Diagnostic) -> Self {
        let help = diagnostic.help.iter().map(|help| format!("\nhelp: {help}"));
        let notes = diagnostic.notes.iter().zip(1..).filter(|_| rule.is_some());
        let related = notes.filter_map(|(note, id)| {
            Some(SarifLocation::new(id, path, note.location.as_ref()?, Some(&note.message)))
        });
        Self {
            rule_id: rule.map(Rule::name),
            level: if diagnostic.is_error() { Level::Error } else { Level::Warning },
            message: Text {
                text: std::iter::once(diagnostic.message.clone()).chain(help).collect(),
            },
            locations: diagnostic
                .location
                .iter()
                .map(|it| SarifLocation::new(0, path, it, None))
                .collect(),
            related_locations: related.collect(),
        }
    }
}

impl Sarif {
    /// Adds the findings of a report on the file at `path`.
    pub fn add(&mut self, path: &str, report: &Report) {
        self.add_diagnostics(path, &report.warnings);
        for finding in &report.findings {
            let rule = finding.rule;
            self.rules.entry(rule.name).or_insert_with(|| Descriptor {
                id: rule.name,
                short_description: Text { text: rule.summary.into() },
                full_description: Text { text: rule.explanation() },
                default_configuration: Configuration { level: rule.level },
            });
            self.results.push(Outcome::new(path, Some(rule), &finding.diagnostic));
        }
    }

    /// Adds what was said while the file at `path` was read. An error marks the run as failed.
    pub fn add_diagnostics(&mut self, path: &str, diagnostics: &[Diagnostic]) {
        self.notifications.extend(diagnostics.iter().map(|it| Outcome::new(path, None, it)));
    }
}

impl Serialize for Sarif {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Log<'a> {
            #[serde(rename = "$schema")]
            schema: &'a str,
            version: &'a str,
            runs: [Run<'a>; 1],
        }
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Run<'a> {
            tool: Tool<'a>,
            invocations: [Invocation<'a>; 1],
            column_kind: &'a str,
            results: &'a [Outcome],
        }
        #[derive(Serialize)]
        struct Tool<'a> {
            driver: Driver<'a>,
        }
        #[derive(Serialize)]
        struct Driver<'a> {
            name: &'a str,
            version: &'a str,
            rules: Vec<&'a Descriptor>,
        }
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Invocation<'a> {
            execution_successful: bool,
            tool_execution_notifications: &'a [Outcome],
        }
        let rules = self.rules.values().collect();
        let run = Run {
            tool: Tool {
                driver: Driver { name: "gfxas", version: env!("CARGO_PKG_VERSION"), rules },
            },
            invocations: [Invocation {
                execution_successful: self.notifications.iter().all(|it| it.level != Level::Error),
                tool_execution_notifications: &self.notifications,
            }],
            column_kind: "unicodeCodePoints",
            results: &self.results,
        };
        Log { schema: SCHEMA, version: "2.1.0", runs: [run] }.serialize(serializer)
    }
}
