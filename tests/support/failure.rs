//! A failed test prints its cluster's logs after its own message. So that is said again at the end, where one looks first.

use std::cell::Cell;
use std::sync::Once;

thread_local! {
    static FAILURE: Cell<String> = const { Cell::new(String::new()) };
}

pub fn remember() {
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            FAILURE.set(panic.to_string());
            print(panic);
        }));
    });
}

pub fn repeat() {
    eprintln!("The test {:.1200}", FAILURE.take());
}
