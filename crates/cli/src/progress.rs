//! One line of progress on standard error, where that is a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const BAR_WIDTH: usize = 24;
/// With the bar this fits 80 columns; a line that wraps cannot be drawn over.
const LABEL_WIDTH: usize = 46;
const REDRAW_AFTER: Duration = Duration::from_millis(100);

/// The line is erased when this is dropped.
pub struct Progress {
    enabled: bool,
    /// The label on the screen, and when it was drawn.
    shown: Mutex<Option<(String, Instant)>>,
}

impl Progress {
    pub fn new() -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Self { enabled: io::stderr().is_terminal() && !is_dumb, shown: Mutex::new(None) }
    }

    /// Shows a step of unknown length.
    pub fn step(&self, label: &str) {
        self.draw(label, || format!("{label:.LABEL_WIDTH$}..."));
    }

    /// Shows a bar.
    pub fn bar(&self, label: &str, done: usize, total: usize) {
        self.draw(label, || {
            let part = done.min(total) as f64 / total.max(1) as f64;
            let filled = "#".repeat((part * BAR_WIDTH as f64) as usize);
            format!("[{filled:BAR_WIDTH$}] {:3.0}% {label:.LABEL_WIDTH$}", 100.0 * part)
        });
    }

    /// Erases the line, so that something else can be printed.
    pub fn clear(&self) {
        if self.shown.lock().take().is_some() {
            overwrite_line("");
        }
    }

    fn draw(&self, label: &str, line: impl FnOnce() -> String) {
        let mut shown = self.shown.lock();
        let is_fresh = |(old, at): &(String, Instant)| old == label && at.elapsed() < REDRAW_AFTER;
        if self.enabled && !shown.as_ref().is_some_and(is_fresh) {
            overwrite_line(&line());
            *shown = Some((label.into(), Instant::now()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

fn overwrite_line(text: &str) {
    // Progress that cannot be shown is no reason to stop the work.
    let _ = io::stderr().write_all(format!("\r\x1b[K{text}").as_bytes());
}
