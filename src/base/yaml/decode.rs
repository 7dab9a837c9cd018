//! Bytes to text. Windows tools write a byte order mark, and PowerShell's `>` writes UTF-16.

use super::Error;

pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let fault = |position: Option<usize>, problem: &str| Error::at(&text, position, problem);
    if is_malformed {
        return Err(fault(text.find(char::REPLACEMENT_CHARACTER), "it is neither UTF-8 nor UTF-16; save it as UTF-8"));
    }
    // YAML readers stop at a NUL or choke on it, so the rest of the file would be lost.
    let control = text.find(|c: char| c.is_ascii_control() && !matches!(c, '\t' | '\n' | '\r'));
    if control.is_some() {
        return Err(fault(control, "it holds a control character; remove it, or save the file as UTF-8"));
    }
    Ok(text.into_owned())
}
