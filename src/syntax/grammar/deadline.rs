//! When to stop tree-sitter, whose error recovery can take time that is quadratic in the text.

use std::time::{Duration, Instant};

use crate::syntax::Refusal;

const GRACE: Duration = Duration::from_millis(400);
/// About a fifth of the usual speed.
const NANOS_PER_BYTE: u64 = 1_000;

/// Each `<` may open a list of type arguments, and tree-sitter unwinds thousands of open ones in a
/// single step, during which it cannot be stopped.
pub(super) fn check_angle_brackets(bytes: &[u8]) -> Result<(), Refusal> {
    const MAX_OPEN: usize = 2_000;
    let open = bytes.iter().try_fold(0, |open: usize, byte| match byte {
        b'<' => (open < MAX_OPEN).then_some(open + 1),
        b'>' => Some(open.saturating_sub(1)),
        b';' | b'{' | b'}' => Some(0),
        _ => Some(open),
    });
    open.map(drop).ok_or(Refusal::TooDeep)
}

/// Moves with the parser's progress, so that a long file is not taken for a slow one.
pub(super) struct Deadline {
    started: Instant,
    processor_time: Option<Duration>,
}

impl Deadline {
    pub fn start() -> Self {
        Deadline { started: Instant::now(), processor_time: processor_time() }
    }

    pub fn is_past(&self, bytes_read: usize) -> bool {
        let allowed = GRACE + Duration::from_nanos(bytes_read as u64 * NANOS_PER_BYTE);
        // Time spent waiting for a core does not count, or a busy machine would change the answer.
        self.started.elapsed() > allowed
            && processor_time().zip(self.processor_time).is_none_or(|(now, start)| now.saturating_sub(start) > allowed)
    }
}

#[cfg(unix)]
fn processor_time() -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the one value that the call writes.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

#[cfg(not(unix))]
fn processor_time() -> Option<Duration> {
    None
}
