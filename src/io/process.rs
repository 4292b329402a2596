//! Runs a program that may hang or grow without end, and stops it together with its own children.

use std::io::{self, PipeReader, Read};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::timeouts;
use super::{interrupts, system};

/// How often a running program is looked at.
const CHECK_EVERY: Duration = Duration::from_millis(100);

/// A program that is ended, with all that it has started, when this is dropped.
pub struct Running {
    pub child: Child,
}

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        start_group(command).map(|child| Self { child })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        system::kill_process_group(self.child.id());
        let _ = self.child.kill();
        let _ = self.child.wait();
        interrupts::forget_process(self.child.id());
    }
}

/// In a group of its own a program no longer gets the terminal's Ctrl-C, so that is passed on.
fn start_group(command: &mut Command) -> io::Result<Child> {
    system::use_own_process_group(command);
    interrupts::before_any_exit(|| {
        command
            .spawn()
            .inspect(|child| interrupts::kill_on_exit(child.id()))
    })
}

pub trait InTime {
    /// As [`Command::output`], within [`timeouts::program`].
    fn output_in_time(&mut self) -> io::Result<Output>;
}

impl InTime for Command {
    fn output_in_time(&mut self) -> io::Result<Output> {
        let ((stdout, into_stdout), (stderr, into_stderr)) = (io::pipe()?, io::pipe()?);
        self.stdout(into_stdout).stderr(into_stderr);
        let [stdout, stderr] = [stdout, stderr].map(read_in_background);

        let (start, limit) = (Instant::now(), timeouts::program());
        let too_slow = || {
            io::Error::new(
                io::ErrorKind::TimedOut,
                format!("it did not end within {} s", limit.as_secs()),
            )
        };
        let status = run_watched(self, || {
            if start.elapsed() < limit {
                Ok(())
            } else {
                Err(too_slow())
            }
        });
        // The pipes end only once the command no longer holds them.
        self.stdout(Stdio::null()).stderr(Stdio::null());

        let whole = |pipe: Receiver<_>| pipe.recv_timeout(limit).map_err(|_| too_slow())?;
        Ok(Output {
            status: status?,
            stdout: whole(stdout)?,
            stderr: whole(stderr)?,
        })
    }
}

fn read_in_background(mut pipe: PipeReader) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes))
    });
    receiver
}

/// Runs `command` until it ends, or until `check` fails. Its output must go to files, or be read meanwhile.
pub fn run_watched<E: From<io::Error>>(
    command: &mut Command,
    mut check: impl FnMut() -> Result<(), E>,
) -> Result<ExitStatus, E> {
    let mut child = start_group(command)?;
    let group = child.id();

    let (sender, receiver) = mpsc::channel();
    let waiter = thread::spawn(move || sender.send(child.wait()));

    let result = loop {
        match receiver.recv_timeout(CHECK_EVERY) {
            Ok(status) => break status.map_err(E::from),
            Err(RecvTimeoutError::Disconnected) => {
                break Err(io::Error::other("it was lost").into());
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(reason) = check() {
            system::kill_process_group(group);
            break Err(reason);
        }
    };

    // Once it has ended, its files can be deleted.
    let _ = waiter.join();
    interrupts::forget_process(group);
    result
}
