use std::process::ExitCode;

fn main() -> ExitCode {
    workload_queueing::main()
}
