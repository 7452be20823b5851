//! A progress bar on a terminal, for work that turns out to take a while.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const WIDTH: usize = 30;
const PAUSE: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Counts finished files. The bar is cleared when this is dropped.
pub struct Progress {
    total: usize,
    /// `None` where there is nothing to show, or nowhere to show it.
    state: Option<Mutex<State>>,
}

struct State {
    done: usize,
    next_drawing: Instant,
    is_drawn: bool,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let start =
            || Mutex::new(State { done: 0, next_drawing: Instant::now() + PAUSE, is_drawn: false });
        Self { total, state: (total > 1 && io::stderr().is_terminal()).then(start) }
    }

    pub fn advance(&self) {
        let Some(Ok(mut state)) = self.state.as_ref().map(Mutex::lock) else { return };
        state.done += 1;
        if Instant::now() >= state.next_drawing {
            (state.next_drawing, state.is_drawn) = (Instant::now() + PAUSE, true);
            let bar = "=".repeat(WIDTH * state.done / self.total);
            draw(&format!("[{bar:WIDTH$}] {}/{} files", state.done, self.total));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self
            .state
            .as_mut()
            .is_some_and(|state| state.get_mut().is_ok_and(|state| state.is_drawn))
        {
            draw("");
        }
    }
}

fn draw(line: &str) {
    // A bar that cannot be drawn is no reason to stop.
    let _ = io::stderr().write_all([CLEAR_LINE, line].concat().as_bytes());
}
