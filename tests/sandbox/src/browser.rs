//! A real Chromium, driven through WebDriver. It resolves no name, so it can reach only loopback addresses.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Process, isolated};
use crate::tools::Tools;

const FLAGS: [&str; 11] = [
    "--headless",
    // It then ends with its driver, even if that is killed.
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
/// Under this key WebDriver names an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// An HTTP client that uses no proxy and follows no redirect, and to which any status is an answer.
pub fn http_client() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    config.timeout_global(Some(Duration::from_mins(2))).build().into()
}

/// Fields drop in order: the processes, then their files.
pub struct Browser {
    http: ureq::Agent,
    session: String,
    _driver: Process,
    _folder: TempDir,
}

impl Browser {
    pub fn start() -> Result<Self> {
        let (folder, tools) = (tempfile::tempdir()?, Tools::find("chromium/bin")?);
        let mut command = isolated(tools.join("chromedriver"), folder.path());
        command.arg("--port=0").env("TMPDIR", folder.path()).env("PATH", "/usr/bin:/bin");
        let mut driver = Process::spawn(&mut command, folder.path().join("driver.log"))?;
        let port = driver.await_line("ChromeDriver was started successfully on port ")?;

        // Chromium refuses to start as root with its own sandbox.
        let flags = FLAGS.into_iter().chain(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let options = json!({"binary": tools.join("chromium"), "args": Vec::from_iter(flags)});
        let wanted = json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "WARNING"}, "timeouts": {"script": 120_000}});
        let session = format!("http://127.0.0.1:{}/session", port.trim_end_matches('.'));
        let mut browser = Self { http: http_client(), session, _driver: driver, _folder: folder };
        let started = browser.post("", &json!({"capabilities": {"alwaysMatch": wanted}}))?;
        browser.session += &format!("/{}", started["sessionId"].as_str().context("no session")?);
        browser.set_width(1280)?;
        Ok(browser)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        let mut answer = self
            .http
            .post(format!("{}{path}", self.session))
            .content_type("application/json")
            .send(body.to_string())?;
        let value = serde_json::from_reader::<_, Value>(answer.body_mut().as_reader())?["value"].take();
        if !answer.status().is_success() {
            bail!("{path}: {}", value["message"]);
        }
        Ok(value)
    }

    fn devtools(&self, command: &str, parameters: &Value) -> Result<Value> {
        self.post("/goog/cdp/execute", &json!({"cmd": command, "params": parameters}))
    }

    pub fn open(&self, address: &str) -> Result<()> {
        self.post("/url", &json!({"url": address})).map(drop)
    }

    /// Runs a function's body in the page, and waits if it returns a promise.
    pub fn run(&self, script: &str, arguments: &[Value]) -> Result<Value> {
        self.post("/execute/sync", &json!({"script": script, "args": arguments}))
    }

    pub fn type_into(&self, selector: &str, text: &str) -> Result<()> {
        let element = self.post("/element", &json!({"using": "css selector", "value": selector}))?;
        let id = element[ELEMENT].as_str().context("no element")?;
        self.post(&format!("/element/{id}/value"), &json!({"text": text})).map(drop)
    }

    /// On whatever has the focus.
    pub fn press(&self, keys: &str) -> Result<()> {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.post("/actions", &json!({"actions": [{"type": "key", "id": "keys", "actions": Vec::from_iter(strokes)}]}))
            .map(drop)
    }

    pub fn set_width(&self, width: u32) -> Result<()> {
        let metrics = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", &metrics).map(drop)
    }

    pub fn set_dark(&self, is_dark: bool) -> Result<()> {
        let scheme = json!({"name": "prefers-color-scheme", "value": if is_dark { "dark" } else { "light" }});
        self.devtools("Emulation.setEmulatedMedia", &json!({"features": [scheme]})).map(drop)
    }

    /// Of the whole page, as a PNG.
    pub fn screenshot(&self, file: &Path) -> Result<()> {
        let size = self.run(
            "return {x: 0, y: 0, scale: 1, width: innerWidth, height: document.documentElement.scrollHeight}",
            &[],
        )?;
        let mut shot =
            self.devtools("Page.captureScreenshot", &json!({"clip": size, "captureBeyondViewport": true}))?;
        std::fs::write(file, serde_json::from_value::<ByteString>(shot["data"].take())?.0)?;
        Ok(())
    }

    /// Its errors and warnings since the last call.
    pub fn complaints(&self) -> Result<Value> {
        self.post("/se/log", &json!({"type": "browser"}))
    }
}
