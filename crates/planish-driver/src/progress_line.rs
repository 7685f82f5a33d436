//! A line on the terminal that says how far a long run has come.
//!
//! A thread of its own draws it, so all that the work does is count. Without a terminal, there is neither.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{env, thread};

use planish_pass::{Progress, StageStart};

/// A shorter run shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);
const ERASE_REST: &str = "\x1b[K";

/// Shows the progress, if anyone is there to see it, until it is dropped.
#[derive(Default)]
pub(super) struct ProgressLine(Option<Arc<Line>>);

impl ProgressLine {
    pub(super) fn start() -> Self {
        let is_dumb = env::var_os("TERM").is_some_and(|name| name == "dumb");
        // The jobs of a parallel `make` would write over each other.
        let is_shared = env::var("MAKEFLAGS").is_ok_and(|flags| flags.contains("--jobserver"));
        if !io::stderr().is_terminal() || is_dumb || is_shared {
            return Self(None);
        }
        let line = Arc::new(Line::default());
        let watched = Arc::downgrade(&line);
        let drawing = thread::Builder::new().spawn(move || keep_drawing(&watched));
        Self(drawing.is_ok().then_some(line))
    }

    /// Says what is being done, other than running passes.
    pub(super) fn begin(&self, activity: impl Into<String>) {
        if let Some(line) = &self.0 {
            line.enter(Phase::Other(activity.into()));
        }
    }

    /// Leaves the terminal to others, until the next thing begins.
    pub(super) fn make_way(&self) {
        if let Some(line) = &self.0 {
            line.make_way();
        }
    }

    pub(super) fn listener(&self) -> Option<Arc<dyn Progress>> {
        self.0.clone().map(|line| line as _)
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.make_way();
    }
}

#[derive(Debug, Default)]
enum Phase {
    #[default]
    Hidden,
    Passes(StageStart),
    Other(String),
}

#[derive(Debug, Default)]
struct Line {
    state: Mutex<State>,
    functions_done: AtomicUsize,
}

#[derive(Debug, Default)]
struct State {
    phase: Phase,
    is_drawn: bool,
    /// When the next line that stays is due.
    next_lasting: Duration,
}

fn keep_drawing(line: &Weak<Line>) {
    let start = Instant::now();
    thread::sleep(PATIENCE);
    while let Some(line) = line.upgrade() {
        line.draw(start.elapsed());
        thread::sleep(REFRESH);
    }
}

impl Line {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enter(&self, phase: Phase) {
        let mut state = self.state();
        state.phase = phase;
        self.functions_done.store(0, Relaxed);
        if matches!(state.phase, Phase::Hidden | Phase::Passes(StageStart { has_plugin: true, .. }))
            && std::mem::take(&mut state.is_drawn)
        {
            show(&format!("\r{ERASE_REST}"));
        }
    }

    fn draw(&self, elapsed: Duration) {
        let mut state = self.state();
        let Some(columns) = foreground_columns() else { return };
        let activity = match state.phase {
            Phase::Hidden => return,
            Phase::Other(ref activity) => activity.clone(),
            Phase::Passes(StageStart { number, total, module_pass, functions, .. }) => {
                let counted = || format!("{} of {functions} functions", self.functions_done.load(Relaxed));
                format!("running passes, stage {number} of {total}: {}", module_pass.map_or_else(counted, Into::into))
            }
        };
        let text = format!("planish: {activity} ({} s)", elapsed.as_secs());
        if let Phase::Passes(StageStart { has_plugin: true, .. }) = state.phase {
            // A plugin prints without warning, so only whole lines are safe. They come ever more rarely.
            if elapsed >= state.next_lasting {
                state.next_lasting = elapsed * 2;
                show(&format!("{text}\n"));
            }
        } else {
            // A line that wraps could not be erased.
            state.is_drawn = true;
            show(&format!("\r{text:.width$}{ERASE_REST}", width = columns - 1));
        }
    }
}

impl Progress for Line {
    fn begin_stage(&self, stage: StageStart) {
        self.enter(Phase::Passes(stage));
    }

    fn finish_functions(&self, count: usize) {
        self.functions_done.fetch_add(count, Relaxed);
    }

    fn make_way(&self) {
        self.enter(Phase::Hidden);
    }
}

fn show(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// The terminal's width, unless this is a job in the background.
fn foreground_columns() -> Option<usize> {
    #[cfg(unix)]
    {
        use rustix::termios::{tcgetpgrp, tcgetwinsize};
        if tcgetpgrp(io::stderr()).is_ok_and(|foreground| foreground != rustix::process::getpgrp()) {
            return None;
        }
        if let Some(size) = tcgetwinsize(io::stderr()).ok().filter(|size| size.ws_col > 0) {
            return Some(size.ws_col.into());
        }
    }
    Some(80)
}
