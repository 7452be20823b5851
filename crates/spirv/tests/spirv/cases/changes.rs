//! Small changes of a text. Each function gives all the texts that one change of its kind makes.

use std::ops::Range;

use super::expand;

/// Types that tell the classes of operands apart.
pub const ALL_TYPES: &str = "i1; i8; i16; i32; i64; si32; ui32; i24; index; none; f16; bf16; f32; f64; \
    vector<4xi1>; vector<4xi8>; vector<2xi16>; vector<3xi32>; $4i; vector<4xsi32>; vector<4xui32>; \
    vector<4xf16>; vector<4xbf16>; $2f; $3f; $4f; vector<5xf32>; vector<8xf32>; vector<4xf64>; \
    !spirv.matrix<4 x $4f>; $coop; !spirv.coopmatrix<8x16xi32, Subgroup, MatrixA>; \
    !spirv.ptr<f32, Function>; !spirv.array<4 x f32>; !spirv.rtarray<f32>; !spirv.struct<(f32)>; \
    $image; $sampled; !spirv.arm.tensor<4xf32>; tensor<4xf32>";
pub const USUAL_TYPES: &str =
    "i1; i32; si32; i64; f16; bf16; f32; index; $2f; $4i; !spirv.array<4 x f32>";
pub const FEW_TYPES: &str = "si32; i16; f16; vector<4xf16>; vector<4xi16>";

/// Words that can stand in for each other.
const FAMILIES: [&str; 18] = [
    "0 1 2 3 4 -1 256",
    "Function Workgroup CrossWorkgroup Generic Input StorageBuffer PhysicalStorageBuffer",
    "Subgroup Workgroup Device",
    "Reduce ExclusiveScan ClusteredReduce PartitionedReduceNV",
    "WorkgroupMemory Release",
    "Volatile Aligned None MakePointerAvailable MakePointerVisible",
    "MatrixA MatrixB MatrixAcc",
    "Dim2D Dim1D Dim3D Cube Rect Buffer SubpassData",
    "NonArrayed Arrayed",
    "SingleSampled MultiSampled",
    "NeedSampler NoSampler SamplerUnknown",
    "Rgba8 Unknown",
    "Lod Bias Grad Lod|Grad ConstOffset None",
    "Logical Physical64 PhysicalStorageBuffer64",
    "Aliased Restrict AliasedPointer RestrictPointer",
    "aliased_pointer restrict_pointer binding",
    "Import Export",
    "v1.5 v1.4",
];

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.!#%@^".contains(&byte)
}

/// Words, and each other character but spaces.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let runs =
        text.as_bytes().chunk_by(|&a, &b| is_word_byte(a) && is_word_byte(b) || [a, b] == *b"->");
    let ranges = runs.map(|run| {
        start += run.len();
        start - run.len()..start
    });
    ranges.filter(|range| !text[range.clone()].trim().is_empty()).collect()
}

/// The types in a text, those inside others too.
fn types(text: &str) -> Vec<Range<usize>> {
    let extent = |Range { start, end }| {
        let word = &text[start..end];
        if word.starts_with("!spirv.") || ["vector", "tensor"].contains(&word) {
            let mut depth = 0;
            let closes = |c| {
                depth += i32::from(c == '<') - i32::from(c == '>');
                depth == 0
            };
            return Some(start..end + text[end..].find(closes)? + 1);
        }
        let width = word.trim_start_matches(['s', 'u', 'i', 'b', 'f']);
        (width != word && width.parse::<u8>().is_ok()).then_some(start..end)
    };
    tokens(text).into_iter().filter_map(extent).collect()
}

fn with(text: &str, places: &[Range<usize>], new: &str) -> String {
    let mut text = text.to_owned();
    places.iter().rev().for_each(|place| text.replace_range(place.clone(), new));
    text
}

/// The places that are spelt as `place` is.
fn alike(text: &str, places: &[Range<usize>], place: &Range<usize>) -> Vec<Range<usize>> {
    places.iter().filter(|&other| text[other.clone()] == text[place.clone()]).cloned().collect()
}

pub fn pool(types: &str) -> Vec<String> {
    types.split("; ").map(expand).collect()
}

/// Another type in all places where one stands, or another word of its family in one place or all.
pub fn of_parts(text: &str, new_types: &str) -> Vec<String> {
    let (mut texts, types, tokens) = (Vec::new(), types(text), tokens(text));
    for place in &types {
        let places = alike(text, &types, place);
        if places[0] == *place {
            texts.extend(pool(new_types).iter().map(|new| with(text, &places, new)));
        }
    }
    for place in &tokens {
        let word = &text[place.clone()];
        let word = if word.parse::<u32>().is_ok() { "0" } else { word };
        let family = FAMILIES.iter().find(|family| family.split(' ').any(|it| it == word));
        for new in family.into_iter().flat_map(|family| family.split(' ')) {
            texts.push(with(text, std::slice::from_ref(place), new));
            texts.push(with(text, &alike(text, &tokens, place), new));
        }
    }
    texts
}

/// A token left out, or a word misspelt.
pub fn of_tokens(text: &str) -> Vec<String> {
    let change = |place: Range<usize>| {
        let is_word = text.as_bytes()[place.start].is_ascii_alphabetic()
            || text[place.clone()].contains("spirv.");
        let misspelt =
            is_word.then(|| with(text, std::slice::from_ref(&(place.end..place.end)), "q"));
        misspelt.into_iter().chain([with(text, &[place], " ")])
    };
    tokens(text).into_iter().flat_map(change).collect()
}

/// A value, block or symbol in place of another.
pub fn of_names(text: &str) -> Vec<String> {
    let mut names = tokens(text);
    names.retain(|place| text[place.clone()].starts_with(['%', '^', '@']));
    let sigil = |place: &Range<usize>| text.as_bytes()[place.start];
    let change = |place: &Range<usize>| {
        let others = names.iter().filter(|other| sigil(other) == sigil(place));
        others
            .map(|other| with(text, std::slice::from_ref(place), &text[other.clone()]))
            .collect::<Vec<_>>()
    };
    names.iter().flat_map(change).collect()
}

/// An inner line left out, doubled, or swapped with the next.
pub fn of_lines(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.trim_end().lines().collect();
    let change = |index: usize| {
        let (line, next) = (lines[index], lines[index + 1]);
        [vec![next], vec![line, line, next], vec![next, line]].map(|middle| {
            [&lines[..index], &middle, &lines[index + 2..]].concat().join("\n") + "\n"
        })
    };
    (1..lines.len() - 1).flat_map(change).collect()
}
