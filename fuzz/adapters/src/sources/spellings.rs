//! Short texts of white space and punctuation, which a text format must quote or escape by where each stands.

use crate::case::Case;
use crate::scalar::Scalar;
use crate::vocabulary::Vocabulary;

/// Every text of up to so many of these characters.
fn all_of(characters: &str, longest: usize) -> Vec<String> {
    let longer = |texts: &Vec<String>| {
        Some(
            texts
                .iter()
                .flat_map(|text| characters.chars().map(move |last| format!("{text}{last}")))
                .collect(),
        )
    };
    std::iter::successors(Some(vec![String::new()]), longer).skip(1).take(longest).flatten().collect()
}

/// Those that every audit should try, and those that can wait. Each text is tried alone, as a value and as a key.
pub(crate) fn cases(vocabulary: &Vocabulary) -> (Vec<Case>, Vec<Case>) {
    let marks = String::from_iter(('!'..='~').filter(char::is_ascii_punctuation));
    let placed = marks.chars().flat_map(|mark| {
        ["MM", "MMM", "Ma", "aM", "M a", "a M", "aM a", "MMM a", "a\nM", "MaM"]
            .map(|shape| shape.replace('M', &mark.to_string()))
    });
    let cases = |text: &String| {
        let text = Scalar::text(text);
        let (value, key) =
            ((Scalar::text("a"), vocabulary.text(text.clone())), (text.clone(), vocabulary.filler()));
        [vocabulary.text(text), vocabulary.map([value]), vocabulary.map([key])].map(Case::from)
    };
    let common = [all_of("a \n", 5), placed.collect()].concat();
    let rare = [all_of(&marks, 2), all_of("a1 \t\r\n\\", 3)].concat();
    (common.iter().flat_map(cases).collect(), rare.iter().flat_map(cases).collect())
}
