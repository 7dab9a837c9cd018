//! Kubernetes' rules for names.

pub const LONGEST_LABEL: usize = 63;
/// What [`is_dns_label`] takes, but for the length.
pub const DNS_LABEL_PATTERN: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
pub const DNS_LABEL_RULE: &str =
    "use at most 63 lower-case letters, digits and '-', starting and ending with a letter or digit";
pub const LONGEST_OBJECT_NAME: usize = 253;
pub const OBJECT_NAME_RULE: &str =
    "use at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end and beside each dot";

fn is_word(text: &str, longest: usize, is_edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= longest
        && bytes.first().is_some_and(is_edge)
        && bytes.last().is_some_and(is_edge)
        && bytes.iter().all(|byte| is_edge(byte) || inner.contains(byte))
}

fn is_dns_word(text: &str, longest: usize) -> bool {
    is_word(text, longest, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

pub fn is_dns_label(name: &str) -> bool {
    is_dns_word(name, LONGEST_LABEL)
}

fn is_dns_subdomain(name: &str) -> bool {
    name.len() <= LONGEST_OBJECT_NAME && name.split('.').all(is_dns_label)
}

pub fn is_label_value(value: &str) -> bool {
    value.is_empty() || is_word(value, LONGEST_LABEL, u8::is_ascii_alphanumeric, b"-_.")
}

/// A label key or a resource name: `name` or `prefix/name`.
pub fn is_qualified_name(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// Looser than a subdomain, whose parts are limited to 63 characters.
pub fn is_object_name(name: &str) -> bool {
    name.len() <= LONGEST_OBJECT_NAME && name.split('.').all(|part| is_dns_word(part, LONGEST_OBJECT_NAME))
}
