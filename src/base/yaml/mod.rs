//! YAML and JSON files as people save them, read as kubectl reads them.

mod decode;
mod located;
mod objects;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_saphyr::MergeKeyPolicy;
use serde_saphyr::budget::BudgetBreach;

pub use decode::decode;
pub use located::Located;
pub use objects::for_each_object;

use super::bounded::DEEPEST;
use super::text;

/// In one object. It is room for an add-on at the stated limits, and ten times the largest CRD.
const MOST_VALUES: usize = 250_000;
const TOO_MANY_VALUES: &str =
    "it holds an object of over 250,000 values, which is the limit; remove it, or make it smaller";
pub const QUOTE_THE_WORD: &str = "YAML reads yes, no, y, n, on and off as true or false, so put the text in quotes";
pub const HELM_TEMPLATE: &str = "it is still a Helm template, so render it first, with helm template";
const NO_BREAK_SPACE: char = '\u{a0}';
const NO_BREAK_SPACES: &str =
    "the file has no-break spaces (U+00A0), as text from a web page does, so make them plain ones";
const MOST_REPLAYED_EVENTS: usize = 150_000;
const MOST_REPLAYED_BYTES: usize = 8 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct Error {
    pub line: Option<u64>,
    pub problem: String,
}

impl Error {
    /// `position` is a byte's place in `text`.
    fn at(text: &str, position: Option<usize>, problem: &str) -> Self {
        let line =
            position.map(|position| text.bytes().take(position).filter(|byte| *byte == b'\n').count() as u64 + 1);
        Self { line, problem: problem.to_owned() }
    }
}

/// Why a text could not be read, if it has the marks of a chart.
pub fn as_helm_template(text: &str) -> Option<Error> {
    const MARKS: [&str; 7] = ["{{-", ".Values", ".Release", ".Chart", "include ", "range ", "{{ if "];
    let is_action = |line: &str| line.contains("{{") && MARKS.iter().any(|mark| line.contains(mark));
    let line = text.lines().position(|line| !line.trim_start().starts_with('#') && is_action(line))?;
    Some(Error { line: Some(line as u64 + 1), problem: HELM_TEMPLATE.to_owned() })
}

/// Text that YAML 1.1 readers would take for something else, such as `no`, comes out quoted.
pub fn to_string(value: &impl Serialize) -> String {
    let options = serde_saphyr::ser_options! { compact_list_indent: true, min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    // JSON is YAML too, so the fallback is only less readable.
    serde_saphyr::to_string_with_options(value, options)
        .ok()
        .or_else(|| serde_json::to_string(value).ok())
        .unwrap_or_default()
}

/// The documents that are not empty. Nesting and alias expansion are bounded.
fn documents<T: DeserializeOwned>(text: &str, most_nodes: usize, merge_keys: MergeKeyPolicy) -> Result<Vec<T>, Error> {
    let options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        merge_keys: merge_keys,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST,
            max_nodes: most_nodes,
            max_events: most_nodes.saturating_mul(4),
            max_documents: most_nodes,
            max_merge_keys: most_nodes,
            max_total_scalar_bytes: text.len().saturating_add(MOST_REPLAYED_BYTES),
            max_recorded_anchor_events: MOST_REPLAYED_EVENTS,
            max_recorded_anchor_bytes: MOST_REPLAYED_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_REPLAYED_EVENTS },
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| explain(&error, text))
}

fn explain(error: &serde_saphyr::Error, text: &str) -> Error {
    use serde_saphyr::Error::{AliasError, AliasReplayLimitExceeded, Budget, DuplicateMappingKey, Message};

    let line = error.location().map(|location| location.line()).filter(|line| *line > 0);
    let written = line.and_then(|line| text.lines().nth(usize::try_from(line).ok()? - 1)).unwrap_or_default();
    let said = text::plain(&error.render_with_formatter(&serde_saphyr::UserMessageFormatter), 300);
    let said = said.rsplit_once(" at line ").map_or(said.as_str(), |(said, _)| said);
    let mut cause = error.without_snippet();
    while let AliasError { error, .. } = cause {
        cause = error;
    }
    let problem = match cause {
        DuplicateMappingKey { key, .. } => format!(
            "the key {} is repeated; keep one, or start a new list entry with '- '",
            text::quoted(key.as_deref().unwrap_or_default())
        ),
        Budget { breach: BudgetBreach::Nodes { .. } | BudgetBreach::Events { .. }, .. } => TOO_MANY_VALUES.to_owned(),
        _ if said.contains(TOO_MANY_VALUES) => TOO_MANY_VALUES.to_owned(),
        _ if matches!(cause, Budget { .. } | AliasReplayLimitExceeded { .. }) || said.contains("recursion limit") => {
            format!(
                "it is nested deeper than {DEEPEST} levels or expands to more than can be read; use fewer aliases and less nesting"
            )
        }
        _ if text.contains(NO_BREAK_SPACE) => format!("{said}; {NO_BREAK_SPACES}"),
        _ if written.starts_with("```") => "it is a Markdown fence; remove that line".to_owned(),
        Message { .. } => said.to_owned(),
        _ if written.contains("{{") => format!("{said}; this looks like a template, so render it first"),
        _ if written.trim_start_matches(' ').starts_with('\t') => {
            "it is indented with a tab; YAML takes only spaces".to_owned()
        }
        _ => format!("{said}; check the indentation and quotes here"),
    };
    Error { line, problem }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn text_that_looks_like_something_else_is_quoted() {
        for text in ["no", "y", "on", "null", "010", "1e3", "0x1f", "4", "1_000", "~"] {
            let written = super::to_string(&json!([text]));
            assert!(written.starts_with("- \"") || written.starts_with("- '"), "{written}");
        }
    }
}
