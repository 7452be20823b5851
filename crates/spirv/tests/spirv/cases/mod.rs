//! Inputs to compare with MLIR: valid seeds, and many small changes of each.

mod answers;
mod changes;
mod operations;

use std::collections::HashSet;

pub use answers::recorded_answers;
pub use operations::operations;

const SHORT_TYPES: [(&str, &str); 8] = [
    ("$sampled", "!spirv.sampled_image<$image>"),
    (
        "$image",
        "!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>",
    ),
    ("$storage", "!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba8>"),
    ("$coop", "!spirv.coopmatrix<8x16xf32, Subgroup, MatrixA>"),
    ("$2f", "vector<2xf32>"),
    ("$3f", "vector<3xf32>"),
    ("$4f", "vector<4xf32>"),
    ("$4i", "vector<4xi32>"),
];

/// A valid module, and the inputs made from it.
pub struct Group {
    pub name: String,
    /// The first is the seed itself.
    pub inputs: Vec<String>,
}

impl Group {
    fn new(name: &str, mut inputs: Vec<String>) -> Self {
        let mut seen = HashSet::new();
        inputs.retain(|input| seen.insert(input.clone()));
        Self { name: name.to_owned(), inputs }
    }

    /// What the group's line of answers starts with. It changes when the inputs do.
    fn key(&self) -> String {
        format!("{} {:08x}", self.name.replace(' ', "-"), digest(&self.inputs.concat()))
    }

    /// The group's letters among all answers, one for each input.
    pub fn answers_in<'a>(&self, recorded: &'a str) -> Option<&'a str> {
        let key = self.key() + " ";
        recorded.lines().find_map(|line| line.strip_prefix(&key))
    }
}

/// The named modules of `modules.mlir`.
pub fn modules() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("modules.mlir").split("\n// ").skip(1).filter_map(|part| part.split_once('\n'))
}

pub fn groups() -> impl Iterator<Item = Group> {
    let of_module = |(name, text): (&str, &str)| {
        let changed = [
            changes::of_parts(text, changes::USUAL_TYPES),
            changes::of_tokens(text),
            changes::of_names(text),
            changes::of_lines(text),
        ];
        Group::new(name, [vec![text.to_owned()], changed.concat()].concat())
    };
    operations().map(|it| Group::new(it.name, it.inputs())).chain(modules().map(of_module))
}

/// One letter for an answer: a small one from the printed text, or a capital from the
/// `LINE:COLUMN` of the error.
pub fn letter(answer: Result<&str, &str>) -> char {
    let (first, text) = answer.map_or_else(|place| (b'A', place), |text| (b'a', text.trim()));
    char::from(first + (digest(text) % 26) as u8)
}

/// FNV-1a, which unlike the standard hash is the same in every release.
fn digest(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

pub fn expand(text: &str) -> String {
    SHORT_TYPES.iter().fold(text.to_owned(), |text, (short, long)| text.replace(short, long))
}
