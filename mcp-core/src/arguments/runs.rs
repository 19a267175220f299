//! A quick yes for the commonest patterns, such as `^[A-Z]{3}-\d+$`.
//!
//! `regex-lite` takes about 500 instructions for each character. It still decides what each class
//! means, and judges every text that is not passed here.

use regex_lite::Regex;

/// A class, an escape or a character, and then how often it comes.
const RUN: &str =
    r"^(\[(?:[^\]\\]|\\.)+\]|\\[dw.\-+/]|[^\\^$.|?*+()\[\]{}])(?:([?*+])|\{(\d+)(,?)(\d*)\})?";

/// An anchored row of runs: each has a bit for each ASCII character, and its least and most length.
pub(super) struct Runs(Vec<(u128, usize, usize)>);

impl Runs {
    /// `None` for a pattern of any other form.
    pub(super) fn of(pattern: &str) -> Option<Self> {
        let (mut rest, mut runs) = (pattern.strip_prefix('^')?, Vec::new());
        let run = Regex::new(RUN).ok()?;
        while rest != "$" {
            let found = run.captures(rest)?;
            let part = |index| found.get(index).map_or("", |part| part.as_str());
            let (least, most) = match (part(2), part(3).parse().ok(), part(4)) {
                ("?", ..) => (0, 1),
                ("*", ..) => (0, usize::MAX),
                ("+", ..) => (1, usize::MAX),
                (_, Some(least), ",") => (least, part(5).parse().unwrap_or(usize::MAX)),
                (_, count, _) => (count.unwrap_or(1), count.unwrap_or(1)),
            };
            let class = Regex::new(part(1)).ok()?;
            let has = |&byte: &u8| class.is_match(char::from(byte).encode_utf8(&mut [0; 4]));
            runs.push((
                (0..128).filter(has).map(|byte| 1 << byte).sum(),
                least,
                most,
            ));
            rest = &rest[part(0).len()..];
        }
        Some(Self(runs))
    }

    /// Whether the text matches when each run takes all that it can. It may match in another way.
    pub(super) fn cover(&self, text: &str) -> bool {
        let take = |rest: &'_ [u8], &(class, least, most): &(u128, usize, usize)| {
            let is_in = |byte: &&u8| byte.is_ascii() && class >> **byte & 1 == 1;
            Some(rest.iter().take(most).take_while(is_in).count()).filter(|&count| count >= least)
        };
        let rest =
            (self.0.iter()).try_fold(text.as_bytes(), |rest, run| rest.get(take(rest, run)?..));
        rest.is_some_and(<[u8]>::is_empty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_passes_most_of_what_the_engine_does_and_nothing_else() {
        let parts = [
            "a",
            "b?",
            "a*",
            "[ab]+",
            r"\d{2}",
            "[^a]{1,2}",
            r"\.",
            "a{0,}",
            "a+?",
            "(a)",
            "a|b",
            r"[\]a]",
            "é",
            r"\b",
            "$",
        ];
        let mut texts = vec![String::new()];
        for _ in 0..3 {
            let longer =
                |text: &String| "ab1.]é\n".chars().map(|it| format!("{text}{it}")).collect();
            texts = [
                vec![String::new()],
                texts.iter().flat_map::<Vec<_>, _>(longer).collect(),
            ]
            .concat();
        }
        let mut passed = 0;
        for pattern in parts
            .iter()
            .flat_map(|first| parts.map(|then| format!("^{first}{then}$")))
        {
            let (runs, engine) = (Runs::of(&pattern), Regex::new(&pattern).unwrap());
            for text in texts
                .iter()
                .filter(|text| runs.as_ref().is_some_and(|it| it.cover(text)))
            {
                assert!(engine.is_match(text), "{pattern} {text:?}");
                passed += 1;
            }
        }
        assert!(passed > 500, "{passed}");
        assert!(Runs::of(r"^ORD-[0-9]{3}$").unwrap().cover("ORD-123"));
    }
}
