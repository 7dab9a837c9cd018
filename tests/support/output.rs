//! Running a program and looking at what it printed.

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The program may stop reading early.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// It has exited with this code, and printed nothing but its complaint.
    #[track_caller]
    pub fn assert_fails(&self, code: i32, complaint: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (code, ""), "expected {complaint:?}: {}", self.stderr);
        assert_has(&self.stderr, complaint);
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    /// The one document that it printed.
    #[track_caller]
    pub fn yaml(&self) -> Value {
        assert_eq!(self.code, 0, "{}", self.stderr);
        parse_yaml(&self.stdout).remove(0)
    }
}

/// A program with no cluster to reach.
pub fn unconnected(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("KUBECONFIG", "/dev/null").current_dir(sandbox::repository());
    command
}

pub fn wq(arguments: &str, input: impl AsRef<[u8]>) -> Output {
    Output::of(unconnected(env!("CARGO_BIN_EXE_wq")).args(arguments.split_whitespace()), input)
}

/// `wq plan -o json` on a cluster file with these objects.
pub fn plan_on(objects: &[Value], addon: &Value, flags: &str) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"kind": "List", "items": objects}).to_string()).unwrap();
    wq(&format!("plan -f - -o json {flags} --cluster {}", file.path().display()), addon.to_string()).json()
}

pub fn plan_offline(spec: &Value) -> Value {
    wq("plan -f - --offline -o json", addon(spec).to_string()).json()
}

pub fn helm_template(values: &Value) -> Output {
    let arguments = ["template", CHART, "--kube-version=1.30.0", "-f", "-"];
    Output::of(unconnected(tools().helm).args(arguments), values.to_string())
}
