//! Wording helpers. Whatever a user or another controller wrote passes through here on its way
//! into a message, so that it stays one line of plain text.

use std::fmt::Display;

const LONGEST_VALUE: usize = 80;
pub const LONGEST_LIST: usize = 5;

/// Escapes control and direction characters, and cuts the text to `limit` bytes.
pub fn plain(text: &str, limit: usize) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c {
            '"' | '\'' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
        if shown.len() > limit {
            shown.truncate(shown.floor_char_boundary(limit.saturating_sub(3)));
            shown.push_str("...");
            break;
        }
    }
    shown
}

pub fn name(text: &str) -> String {
    plain(text, 253)
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", plain(text, LONGEST_VALUE))
}

/// "a, b and c", or "a, b, c, d, e and 7 more".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(LONGEST_LIST).map(|item| item.to_string()).collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("{more} more"));
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// "1 node", "2 nodes".
pub fn count<N: Display>(number: N, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// "45s", "3m10s", "2h5m", "3d4h".
pub fn seconds(seconds: i64) -> String {
    match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60) {
        (0, 0, 0, seconds) => format!("{seconds}s"),
        (0, 0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (0, hours, minutes, _) => format!("{hours}h{minutes}m"),
        (days, hours, ..) => format!("{days}d{hours}h"),
    }
}

/// With two decimals, or as many as it takes not to show something as nothing.
pub fn decimal(number: f64) -> String {
    format!("{number:.*}", places(number))
}

pub fn places(number: f64) -> usize {
    if number > 0.0 && number < 0.1 { 4 } else { 2 }
}

/// The known word that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_VALUE {
        return None;
    }
    let word = word.to_lowercase();
    known
        .into_iter()
        // The difference in length is the least that the distance can be.
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= candidate.len().div_ceil(4))
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, candidate)| *distance <= candidate.len().div_ceil(4))
        .min()
        .map(|(_, candidate)| candidate)
}

/// An error and its causes on one line.
pub fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut line = String::new();
    for error in std::iter::successors(Some(error), |error| error.source()) {
        // kube prints the whole response beside the server's own sentence.
        let (message, is_last) =
            match error.downcast_ref().or(error.downcast_ref::<Box<kube::Error>>().map(Box::as_ref)) {
                Some(kube::Error::Api(status)) => (status.message.clone(), true),
                _ => (error.to_string(), false),
            };
        if !line.contains(&message) {
            line = if line.is_empty() { message } else { format!("{line}: {message}") };
        }
        if is_last {
            break;
        }
    }
    plain(&line, 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_and_line_breaks_become_visible() {
        assert_eq!(quoted("a\x1b[2J\n\u{202e}é"), r#""a\u{1b}[2J\n\u{202e}é""#);
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(plain("ééééé", 8), "éé...");
    }

    #[test]
    fn long_lists_are_counted() {
        assert_eq!(list([1]), "1");
        assert_eq!(list(1..=3), "1, 2 and 3");
        assert_eq!(list(1..=9), "1, 2, 3, 4, 5 and 4 more");
    }

    #[test]
    fn only_a_close_word_is_suggested() {
        assert_eq!(nearest("gpus", ["cpu", "gpu", "memory"]), Some("gpu"));
        assert_eq!(nearest("NEVER", ["LowerPriority", "Never"]), Some("Never"));
        assert_eq!(nearest("disk", ["cpu", "gpu", "memory"]), None);
    }
}
