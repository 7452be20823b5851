//! The messages that wait to be handled. A thread of its own reads them, so that a newer message can
//! cancel the work on an older one.

use std::collections::VecDeque;
use std::io::{self, BufReader, ErrorKind, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use lsp_server::{Message, Notification, Request, RequestId};
use serde::Deserialize;

/// A request that has waited this long is dropped if the text has changed since. Otherwise typing
/// in a source that is slow to assemble would leave the server further and further behind.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub enum Incoming {
    Request(Request),
    /// A request that the editor cancelled before its turn.
    Cancelled(RequestId),
    /// A request that waited too long, about a text that has changed since.
    Outdated(RequestId),
    Notification(Notification),
    /// Bytes that are no message.
    Malformed,
    /// The end of the input.
    End,
}

impl Incoming {
    fn is_edit(&self) -> bool {
        const EDITS: [&str; 2] = ["textDocument/didChange", "textDocument/didClose"];
        matches!(self, Self::Notification(it) if EDITS.contains(&&*it.method))
    }
}

/// What the server is busy with.
#[derive(Default, PartialEq)]
enum Work {
    #[default]
    Other,
    Diagnostics,
    Request(RequestId),
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<(Incoming, Instant)>,
    /// How many of the messages are edits.
    edits: usize,
    work: Work,
}

#[derive(Default)]
pub struct Inbox {
    queue: Mutex<Queue>,
    arrival: Condvar,
    /// Set when the current work is no longer wanted. The assembler watches it.
    pub cancel: Arc<AtomicBool>,
}

impl Inbox {
    pub fn listen(input: Box<dyn Read + Send>) -> io::Result<Arc<Self>> {
        let inbox = Arc::new(Self::default());
        let shared = Arc::clone(&inbox);
        std::thread::Builder::new().spawn(move || shared.read(BufReader::new(input)))?;
        Ok(inbox)
    }

    fn read(&self, mut input: BufReader<Box<dyn Read + Send>>) {
        loop {
            match Message::read(&mut input) {
                Ok(Some(Message::Request(request))) => self.push(Incoming::Request(request)),
                Ok(Some(Message::Notification(it))) if it.method == "$/cancelRequest" => {
                    if let Ok(id) = RequestId::deserialize(&it.params["id"]) {
                        self.cancel_request(id);
                    }
                }
                Ok(Some(Message::Notification(it))) => self.push(Incoming::Notification(it)),
                Ok(Some(Message::Response(_))) => {}
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    self.push(Incoming::Malformed);
                }
                Ok(None) | Err(_) => return self.push(Incoming::End),
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, message: Incoming) {
        let mut queue = self.lock();
        queue.edits += usize::from(message.is_edit());
        if message.is_edit() && queue.work == Work::Diagnostics {
            self.cancel.store(true, Ordering::Relaxed);
        }
        queue.messages.push_back((message, Instant::now()));
        self.arrival.notify_one();
    }

    fn cancel_request(&self, id: RequestId) {
        let mut queue = self.lock();
        let mut waiting = queue.messages.iter_mut().rev().map(|(message, _)| message);
        if let Some(message) = waiting.find(|it| matches!(it, Incoming::Request(it) if it.id == id))
        {
            *message = Incoming::Cancelled(id);
        } else if queue.work == Work::Request(id) {
            self.cancel.store(true, Ordering::Relaxed);
        }
    }

    fn start(&self, queue: &mut Queue, work: Work) {
        queue.work = work;
        self.cancel.store(false, Ordering::Relaxed);
    }

    /// Lets the next edit cancel the work that starts now. False if an edit is waiting already.
    pub fn start_diagnostics(&self) -> bool {
        let mut queue = self.lock();
        self.start(&mut queue, Work::Diagnostics);
        queue.edits == 0
    }

    /// Waits for the next message.
    pub fn next(&self) -> Incoming {
        let waited = self.arrival.wait_while(self.lock(), |queue| queue.messages.is_empty());
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        let Some((message, arrived)) = queue.messages.pop_front() else { return Incoming::End };
        queue.edits -= usize::from(message.is_edit());
        let Incoming::Request(request) = message else {
            self.start(&mut queue, Work::Other);
            return message;
        };
        let is_about_text = request.method.starts_with("textDocument/");
        if is_about_text && queue.edits > 0 && arrived.elapsed() > LONGEST_WAIT {
            return Incoming::Outdated(request.id);
        }
        self.start(&mut queue, Work::Request(request.id.clone()));
        Incoming::Request(request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit() -> Incoming {
        Incoming::Notification(Notification::new("textDocument/didChange".into(), ()))
    }

    fn hover(id: i32) -> Incoming {
        Incoming::Request(Request::new(id.into(), "textDocument/hover".into(), ()))
    }

    #[test]
    fn only_an_edit_cancels_diagnostics() {
        let inbox = Inbox::default();
        assert!(inbox.start_diagnostics());
        inbox.push(hover(1));
        assert!(!inbox.cancel.load(Ordering::Relaxed));
        inbox.push(edit());
        assert!(inbox.cancel.load(Ordering::Relaxed));
        assert!(!inbox.start_diagnostics());
    }

    #[test]
    fn a_request_is_cancelled_while_it_waits_or_runs() {
        let inbox = Inbox::default();
        [hover(1), hover(2), edit()].into_iter().for_each(|message| inbox.push(message));
        inbox.cancel_request(1.into());
        assert!(matches!(inbox.next(), Incoming::Cancelled(_)));
        inbox.lock().messages[0].1 = Instant::now() + LONGEST_WAIT;
        assert!(matches!(inbox.next(), Incoming::Request(_)));
        assert!(!inbox.cancel.load(Ordering::Relaxed));
        inbox.cancel_request(2.into());
        assert!(inbox.cancel.load(Ordering::Relaxed));
    }

    #[test]
    fn an_old_request_about_an_old_text_is_dropped() {
        let inbox = Inbox::default();
        [hover(1), edit()].into_iter().for_each(|message| inbox.push(message));
        inbox.lock().messages[0].1 -= 2 * LONGEST_WAIT;
        assert!(matches!(inbox.next(), Incoming::Outdated(_)));
    }
}
