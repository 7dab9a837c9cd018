//! `wq console`, and a real browser on it.

use sandbox::{Browser, Process};

use super::*;

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

/// When it is dropped, it checks that the browser has logged no error.
pub struct Console {
    pub browser: Browser,
    pub origin: String,
    pub token: String,
    process: Process,
}

/// The selector of a control, by its path below `workloadQueueing`.
pub fn field(path: &str) -> String {
    format!("[id='/spec/configuration/workloadQueueing/{path}']")
}

impl Console {
    pub fn start(cluster: &Cluster, flags: &str) -> Self {
        let (process, address) = cluster.start_console(flags).unwrap();
        let browser = Browser::start().unwrap();
        browser.open(&address).unwrap();
        let (origin, token) = address.split_once("/?token=").unwrap();
        Self { browser, origin: origin.to_owned(), token: token.to_owned(), process }
    }

    pub fn visit(&self, path: &str) {
        self.browser.open(&format!("{}{path}", self.origin)).unwrap();
    }

    /// The value of an expression in the page.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        self.browser.run(&format!("return {expression}"), &[]).unwrap()
    }

    /// Of each element that matches, as it is shown, on one line. For a control, its value.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = r"return [...document.querySelectorAll(arguments[0])].map(own =>
            (own.matches('input, select') ? own.value : own.innerText ?? own.textContent).replace(/\s+/g, ' ').trim())";
        // A form that was sent may be replacing the page.
        let mut texts = None;
        eventually("the page can be read", || {
            texts = self.browser.run(script, &[selector.into()]).ok();
            texts.is_some()
        });
        serde_json::from_value(texts.unwrap()).unwrap()
    }

    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).join(" | ")
    }

    pub fn has(&self, selector: &str) -> bool {
        !self.texts(selector).is_empty()
    }

    /// With no reload.
    #[track_caller]
    pub fn await_text(&self, selector: &str, part: &str) {
        let is_there = becomes_true(|| self.has(selector) && self.text(selector).contains(part));
        assert!(
            is_there,
            "{selector} never had {part:?}: {}\n{}\n{}",
            self.text(selector),
            self.text("main"),
            self.process.log_tail()
        );
    }

    /// By Enter. A click aims at a place, and misses if a part of the page arrives in that moment.
    #[track_caller]
    pub fn activate(&self, selector: &str) {
        self.await_text(selector, "");
        self.browser.type_into(selector, ENTER).unwrap();
    }

    /// Activates a link or a form's button, and waits for the page that it leads to.
    #[track_caller]
    pub fn follow(&self, selector: &str) {
        self.value("window.isLeft = true");
        self.activate(selector);
        eventually("the next page is there", || {
            self.browser
                .run("return !window.isLeft && document.readyState == 'complete'", &[])
                .is_ok_and(|is_there| is_there == true)
        });
    }

    /// Types over what is there.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.await_text(selector, "");
        self.browser.type_into(selector, &format!("\u{e009}a\u{e000}\u{e003}{text}")).unwrap();
    }

    /// Presses Tab until that element has the focus, which must then show.
    #[track_caller]
    pub fn tab_to(&self, selector: &str) {
        self.await_text(selector, "");
        let is_reached = (0..150).any(|_| {
            self.browser.press(TAB).unwrap();
            self.has(&format!("{selector}:focus-visible"))
        });
        assert!(is_reached, "{selector}");
        assert_eq!(self.value("getComputedStyle(document.activeElement).outlineStyle"), "solid");
    }

    /// The answer to a request with the token, as any program gets it.
    pub fn fetch(&self, path: &str) -> String {
        let address =
            format!("{}{path}{}token={}", self.origin, if path.contains('?') { '&' } else { '?' }, self.token);
        sandbox::http_client().get(address).call().unwrap().body_mut().read_to_string().unwrap()
    }

    /// In light and dark, and on a phone: axe-core finds nothing serious, and the page does not scroll sideways.
    #[track_caller]
    pub fn assert_accessible(&self) {
        self.browser.run(&std::fs::read_to_string(Tools::find("axe-core/axe.min.js").unwrap()).unwrap(), &[]).unwrap();
        let faults = "axe.run({preload: false, resultTypes: ['violations']}).then(({violations, passes}) => [passes.length > 10, violations
            .filter(own => ['serious', 'critical'].includes(own.impact)).map(own => [own.id, own.nodes[0].html, own.nodes[0].failureSummary])])";
        for (width, is_dark) in [(390, true), (1280, false)] {
            self.browser.set_width(width).unwrap();
            self.browser.set_dark(is_dark).unwrap();
            let place = format!("{} at {width} pixels", self.value("location.href"));
            assert_eq!(self.value(faults), json!([true, []]), "{place}");
            assert_eq!(self.value("document.documentElement.scrollWidth"), width, "{place}");
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.browser.complaints().unwrap(), json!([]));
        }
    }
}
