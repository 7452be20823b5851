//! Modifiers that another generation spells differently.

/// Keywords for the same bit.
const SYNONYMS: [[&str; 2]; 4] =
    [["glc", "sc0"], ["slc", "nt"], ["scc", "sc1"], ["wait_vdst", "wait_va_vdst"]];

/// The cache policy before gfx12, and from it.
const POLICY_BITS: [&str; 7] = ["glc", "slc", "dlc", "scc", "sc0", "nt", "sc1"];
const POLICY_FIELDS: [&str; 2] = ["th", "scope"];

/// Advice for a modifier that a form lacks, if it has what took its place among the `known` ones.
pub(super) fn counterpart(word: &str, known: &[&str]) -> Option<String> {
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
