//! Child processes that see no other cluster and do not outlive the sandbox.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, set_parent_process_death_signal};

/// Starts from an empty environment, which rules out `KUBERNETES_SERVICE_*`, `HELM_KUBE*` and proxies.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home).env("KUBECONFIG", "/dev/null");
    // The kernel ends the child with the thread that started it, even if that is killed.
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    command
}

/// Killed when dropped, with its children.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn spawn(command: &mut Command, log: PathBuf) -> Result<Self> {
        let file = File::options().create(true).append(true).open(&log)?;
        // Less garbage collection starts the Go servers much faster on a small machine.
        command.env("GOGC", "300").stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).process_group(0);
        let child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(Self { child, log })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Returns whether the process was still there to get it.
    pub fn signal(&mut self, signal: Signal) -> bool {
        self.exit_status().is_none() && rustix::process::kill_process(Pid::from_child(&self.child), signal).is_ok()
    }

    /// The rest of the first line of its output that starts so.
    pub fn await_line(&mut self, start: &str) -> Result<String> {
        let started = Instant::now();
        loop {
            let log = fs::read_to_string(&self.log)?;
            if let Some(rest) = log.split_inclusive('\n').find_map(|line| line.strip_prefix(start)?.strip_suffix('\n'))
            {
                return Ok(rest.to_owned());
            }
            ensure!(
                self.exit_status().is_none() && started.elapsed().as_secs() < 120,
                "it has not printed {start}:\n{log}"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn log_tail(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        log[log.ceil_char_boundary(log.len().saturating_sub(2048))..].to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.exit_status().is_none() {
            let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.wait();
    }
}
