//! Advice on memory modifiers that are missing, misplaced, or spelt as another generation does.

const BUFFER_ADDRESS: &str = "a buffer address is `off`, one VGPR with `offen` or `idxen`, or a \
                              pair with `idxen offen`";

/// Why a form requires a keyword.
pub(super) fn on_missing(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "offen" | "idxen" => BUFFER_ADDRESS,
        "glc" | "sc0" => "an atomic with a destination must ask for the old value",
        "th" => "an atomic with a destination needs `th:TH_ATOMIC_RETURN`",
        "dim" => "name the kind of image after `dmask`, as in `dim:2D`",
        _ => return None,
    })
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
