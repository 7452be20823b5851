//! "Did you mean" suggestions.

/// Longer words are no misspelt names, and comparing them is slow.
const LONGEST_NAME: usize = 128;

/// The candidate closest to a misspelt `word`, if one is close enough to be worth suggesting.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_NAME {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let most_edits = (word.len() / 3).clamp(1, 3);
    let own = letters(&word);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(word.len()) <= most_edits)
        // An edit takes one letter away and brings one, so this drops nothing that is near.
        .filter(|name| (own ^ letters(name)).count_ones() as usize <= 2 * most_edits)
        .map(|name| (strsim::osa_distance(&word, &name.to_ascii_lowercase()), name))
        .filter(|&(edits, _)| edits <= most_edits)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, name)| name)
}

/// A bit for each character of a word. Some characters share one.
fn letters(word: &str) -> u64 {
    word.chars().fold(0, |set, letter| set | 1 << (letter.to_ascii_uppercase() as u32 % 64))
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn swapped_letters_are_one_edit() {
        assert_eq!(nearest("v_mov_b23", ["v_mov_b64", "v_mov_b32"]), Some("v_mov_b32"));
    }

    #[test]
    fn a_distant_name_is_not_suggested() {
        assert_eq!(nearest("return", ["s_endpgm"]), None);
    }
}
