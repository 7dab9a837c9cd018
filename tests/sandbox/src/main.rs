//! `make demo`, `make console`, `make screenshots`, `make up` and `make down`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use rustix::process::{Pid, Signal, kill_process};
use sandbox::{Browser, Sandbox, Tools, lifelike, node, repository};
use tokio::signal::unix::{SignalKind, signal};

const INSTALL: &str = "install workload-queueing charts/workload-queueing --namespace workload-queueing --create-namespace --set addon.create=false --wait";

#[derive(Parser)]
enum Action {
    /// Run a command against a fresh cluster with two CPU nodes, then stop the cluster
    Run { program: PathBuf },
    /// Start a fresh cluster with the chart installed, and leave it running
    Up,
    /// Stop the cluster that `up` started
    Down,
    /// Start a busy cluster with some history, and serve the console on it until Ctrl-C
    Console,
    /// Save a picture of each page of that console in a folder: light, dark and narrow
    Screenshots { folder: PathBuf },
    #[command(hide = true)]
    Serve,
}

fn main() -> Result<ExitCode> {
    match Action::parse() {
        Action::Run { program } => return run(&program),
        Action::Console => console()?,
        Action::Screenshots { folder } => screenshots(&folder)?,
        Action::Up => up()?,
        Action::Down => down()?,
        Action::Serve => serve()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn home() -> PathBuf {
    repository().join(".sandbox")
}

/// Catches the signals first, so that one that comes during the start still ends in a clean stop.
fn start() -> Result<(Sandbox, impl FnOnce() + Send)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut terminate, mut interrupt) =
        runtime.block_on(async { anyhow::Ok((signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)) })?;
    let await_signal = move || {
        runtime.block_on(futures::future::select(Box::pin(terminate.recv()), Box::pin(interrupt.recv())));
    };
    let tools = Tools::new(std::env::current_exe()?.with_file_name("wq"))?;
    let sandbox = Sandbox::start(Tools { compiles_kueue: true, ..tools })?;
    for name in ["cpu-1", "cpu-2"] {
        sandbox.create(&node(name, 0), false)?;
    }
    Ok((sandbox, await_signal))
}

fn run(program: &PathBuf) -> Result<ExitCode> {
    eprintln!("Starting etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback");
    let (sandbox, _signals) = start()?;
    let status = sandbox
        .command(program)
        .envs(std::env::vars().filter(|(name, _)| ["NO_COLOR", "TERM"].contains(&name.as_str())))
        .status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn install(sandbox: &Sandbox) -> Result<()> {
    let helm = sandbox.command(&sandbox.tools.helm).args(INSTALL.split(' ')).output()?;
    ensure!(helm.status.success(), "helm failed: {}", String::from_utf8_lossy(&helm.stderr));
    Ok(())
}

fn start_lifelike() -> Result<(Sandbox, impl FnOnce() + Send)> {
    eprintln!("Starting a control plane on loopback, and filling it with made-up work. That takes about a minute");
    let (sandbox, await_signal) = start()?;
    install(&sandbox)?;
    lifelike::fill(&sandbox)?;
    Ok((sandbox, await_signal))
}

fn console() -> Result<()> {
    let (sandbox, await_signal) = start_lifelike()?;
    let (_console, address) = sandbox.start_console("")?;
    println!("{address}");
    eprintln!(
        "Open that in a browser. For kubectl and wq, use --kubeconfig {}. Ctrl-C stops it all",
        sandbox.kubeconfig().display()
    );
    let (running, stopped) = mpsc::channel::<()>();
    std::thread::spawn(move || (await_signal(), drop(running)));
    let mut number = 0;
    while stopped.recv_timeout(Duration::from_secs(30)) == Err(RecvTimeoutError::Timeout) {
        number += 1;
        // The visitor may have changed the queues so that it is denied.
        lifelike::submit_short_job(&sandbox, number).unwrap_or_else(|error| eprintln!("{error}"));
    }
    Ok(())
}

fn screenshots(folder: &Path) -> Result<()> {
    let (sandbox, _signals) = start_lifelike()?;
    let ((_console, address), browser) = (sandbox.start_console("")?, Browser::start()?);
    fs::create_dir_all(folder)?;
    for (look, width, is_dark) in [("", 1280, false), ("-dark", 1280, true), ("-narrow", 390, false)] {
        browser.set_width(width)?;
        browser.set_dark(is_dark)?;
        for (name, path) in lifelike::PAGES {
            browser.open(&address.replace("/?", &format!("{path}?")))?;
            std::thread::sleep(Duration::from_secs(1));
            browser.screenshot(&folder.join(format!("{name}{look}.png")))?;
        }
    }
    Ok(())
}

fn up() -> Result<()> {
    down()?;
    fs::create_dir_all(home())?;
    let log = home().join("log");
    let mut command = Command::new(std::env::current_exe()?);
    let mut server = command
        .arg("serve")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(File::create(&log)?)
        .process_group(0)
        .spawn()?;
    let mut line = String::new();
    BufReader::new(server.stdout.take().context("no pipe")?).read_line(&mut line)?;
    if line.is_empty() {
        server.wait()?;
        bail!("the sandbox did not start:\n{}", fs::read_to_string(log)?);
    }
    print!("{line}");
    Ok(())
}

fn serve() -> Result<()> {
    // The lock is held for as long as this process lives, so a stale file never names another process.
    fs::write(home().join("pid"), std::process::id().to_string())?;
    let lock = File::open(home().join("pid"))?;
    lock.lock()?;
    let (sandbox, await_signal) = start()?;
    install(&sandbox)?;

    let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let environment = format!(
        "unset KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT KUBERNETES_SERVICE_PORT_HTTPS\nexport KUBECONFIG={}\nexport PATH={}:\"$PATH\"\n",
        quoted(&sandbox.kubeconfig().to_string_lossy()),
        quoted(&sandbox.tools.own_path()),
    );
    fs::write(home().join("env"), environment)?;
    std::os::unix::fs::symlink(sandbox.folder(), home().join("files"))?;
    println!("The sandbox is up. Use it with: source .sandbox/env");
    await_signal();
    drop(sandbox);
    Ok(())
}

fn down() -> Result<()> {
    let path = home().join("pid");
    if let Ok(lock) = File::open(&path)
        && lock.try_lock().is_err()
    {
        kill_process(
            Pid::from_raw(fs::read_to_string(&path)?.parse()?).context("the pid file is broken")?,
            Signal::TERM,
        )?;
        lock.lock()?;
    }
    if home().exists() {
        fs::remove_dir_all(home())?;
    }
    Ok(())
}
