//! Advice on operands and modifiers that are missing, misplaced, or meant for another processor or
//! wave size.

use crate::flags::{Accept, Features};
use crate::model::Slot;
use crate::{Isa, Traits};

const BUFFER_ADDRESS: &str = "a buffer address is `off`, one VGPR with `offen` or `idxen`, or a \
                              pair with `idxen offen`";

const GLOBAL_ADDRESS: &str =
    "a global address is a VGPR pair and `off`, or one VGPR and an SGPR pair";

/// Advice for a keyword that an instruction requires, where `rest` is written in its place.
pub(super) fn on_missing(keyword: &str, rest: &str, traits: Traits) -> Option<String> {
    let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let first = words.next().unwrap_or_default();
    if keyword != "off" && !keyword.is_empty() && words.any(|word| word == keyword) {
        return Some(format!("`{keyword}` must come before `{first}`"));
    }
    if SYNONYMS.iter().any(|pair| pair.contains(&keyword) && pair.contains(&first)) {
        return Some(format!("that is this processor's name for `{first}`"));
    }
    let reason = match keyword {
        "off" if traits.has(Traits::GLOBAL) => GLOBAL_ADDRESS,
        "offen" | "idxen" => BUFFER_ADDRESS,
        "glc" | "sc0" => "an atomic with a destination must ask for the old value",
        "th" => "an atomic with a destination needs `th:TH_ATOMIC_RETURN`",
        "dim" => "name the kind of image after `dmask`, as in `dim:2D`",
        _ => return None,
    };
    Some(reason.into())
}

/// Advice for an operand that a slot does not take.
pub(super) fn on_unexpected(found: &str, slot: &Slot, traits: Traits, isa: &Isa) -> Option<String> {
    if found == "off" && traits.has(Traits::GLOBAL) {
        return Some(GLOBAL_ADDRESS.into());
    }
    let mask_words = if isa.has(Features::WAVE32) { 1 } else { 2 };
    let takes_mask = slot.class.accepts.intersects(Accept::VCC) && slot.class.words == mask_words;
    on_lane_mask(found, isa).filter(|_| takes_mask)
}

/// Advice for a lane mask that is spelt as in the other wave size.
pub(super) fn on_lane_mask(found: &str, isa: &Isa) -> Option<String> {
    match (found, isa.has(Features::WAVE32)) {
        ("vcc" | "exec", true) => Some(format!("in wave32 a lane mask is `{found}_lo`")),
        ("vcc_lo" | "exec_lo", false) => {
            Some(format!("in wave64 a lane mask is `{}`", found.trim_end_matches("_lo")))
        }
        _ => None,
    }
}

/// Keywords for the same bit.
const SYNONYMS: [[&str; 2]; 4] =
    [["glc", "sc0"], ["slc", "nt"], ["scc", "sc1"], ["wait_vdst", "wait_va_vdst"]];

/// The cache policy before gfx12, and from it.
const POLICY_BITS: [&str; 7] = ["glc", "slc", "dlc", "scc", "sc0", "nt", "sc1"];
const POLICY_FIELDS: [&str; 2] = ["th", "scope"];

/// Advice for a modifier that a form lacks, given the `known` ones that it has.
pub(super) fn on_left_over(word: &str, known: &[&str]) -> Option<String> {
    if matches!(word, "offen" | "idxen") && known.contains(&"offset") {
        return Some(BUFFER_ADDRESS.into());
    }
    let mut synonyms = SYNONYMS.iter().filter(|pair| pair.contains(&word)).flatten();
    if let Some(synonym) = synonyms.find(|synonym| known.contains(synonym)) {
        return Some(format!("this processor calls it `{synonym}`"));
    }
    if POLICY_BITS.contains(&word) && known.contains(&POLICY_FIELDS[0]) {
        let examples = "`th:TH_LOAD_NT`, `th:TH_ATOMIC_RETURN` or `scope:SCOPE_DEV`";
        return Some(format!("this processor's cache policy is a hint and a scope: {examples}"));
    }
    let bits: Vec<_> = known.iter().copied().filter(|known| POLICY_BITS.contains(known)).collect();
    (POLICY_FIELDS.contains(&word) && !bits.is_empty())
        .then(|| format!("before gfx12 the cache policy is single bits: {}", bits.join(", ")))
}
