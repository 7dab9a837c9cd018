//! Runs a unit test's check under libFuzzer, so that the library needs no public item for that.

use std::ffi::{CString, c_char, c_int};
use std::fs;
use std::sync::OnceLock;

use anyhow::Result;

static CHECK: OnceLock<fn(&[u8])> = OnceLock::new();

// The crate brings libFuzzer itself, and links only with a target.
#[cfg(feature = "fuzz")]
libfuzzer_sys::fuzz_target!(|_bytes| {});

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        count: *mut c_int,
        arguments: *mut *const *const c_char,
        check: unsafe extern "C" fn(*const u8, usize) -> c_int,
    ) -> c_int;
}

/// A panic aborts here, which makes libFuzzer save the input.
unsafe extern "C" fn check_one(bytes: *const u8, length: usize) -> c_int {
    // SAFETY: libFuzzer passes an allocation of that length, even for none.
    CHECK.wait()(unsafe { std::slice::from_raw_parts(bytes, length) });
    0
}

/// Ends the process. The corpus and the findings go into the current folder, and the flags come from `FUZZ_FLAGS`.
#[inline]
pub fn fuzz(samples: &[&str], tokens: &[&str], check: fn(&[u8])) -> Result<()> {
    fs::create_dir_all("corpus")?;
    for (index, sample) in samples.iter().enumerate() {
        fs::write(format!("corpus/sample-{index}"), sample)?;
    }
    let entry =
        |token: &&str| format!("\"{}\"\n", token.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>());
    fs::write("tokens", tokens.iter().filter(|token| !token.is_empty()).map(entry).collect::<String>())?;

    let flags = format!("fuzz corpus -dict=tokens {}", std::env::var("FUZZ_FLAGS")?);
    let flags = flags.split_whitespace().map(CString::new).collect::<Result<Vec<_>, _>>()?;
    let pointers: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).chain([std::ptr::null()]).collect();
    CHECK.get_or_init(|| check);
    // SAFETY: the arguments are as those of `main`, and outlive the call.
    std::process::exit(unsafe { LLVMFuzzerRunDriver(&mut flags.len().try_into()?, &mut pointers.as_ptr(), check_one) })
}
