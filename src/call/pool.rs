//! The threads that calls run on: a private rayon pool for CPU work, and one thread for each call
//! that waits. `RAYON_NUM_THREADS` sets the size of the pool.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Error, Result, Runs};

/// Parsers recurse, and a stack overflow cannot be caught. Pages are committed only when touched.
pub const STACK_BYTES: usize = 64 << 20;

fn pool() -> Result<&'static ThreadPool> {
    static POOL: OnceLock<ThreadPool> = OnceLock::new();
    if let Some(pool) = POOL.get() {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .thread_name(|index| format!("swarm-cpu-{index}"))
        .start_handler(|_| yield_to_host())
        // Without a handler, rayon aborts the process.
        .panic_handler(|_| {})
        .build()
        .map_err(cannot_start)?;
    Ok(POOL.get_or_init(|| pool))
}

/// With every core busy, the host's own thread still gets one. Only Linux has a priority for each thread.
fn yield_to_host() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{getpid, getpriority_process, setpriority_process};
        // From the host's own, since the thread that started this one may have yielded already.
        let _ = getpriority_process(Some(getpid())).and_then(|host| setpriority_process(None, host + 5));
    }
}

/// Runs `work` on the pool and waits for it. Rayon's parallel iterators belong inside this:
/// outside, they would start a global pool with small stacks.
pub fn install<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    pool()?.install(work)
}

/// Starts `work` and returns at once.
pub fn spawn(runs: Runs, work: impl FnOnce() + Send + 'static) -> Result<()> {
    match runs {
        Runs::OnPool | Runs::Anywhere => pool()?.spawn(work),
        Runs::WithProjectCode => start_thread("swarm-call", work)?,
        Runs::OnOwnThread => start_thread("swarm-call", || {
            yield_to_host();
            work();
        })?,
    }
    Ok(())
}

/// Starts a thread that nobody joins.
pub fn start_thread(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work).map(drop).map_err(cannot_start)
}

/// A panic fails only its own call, so a lock that it has poisoned is taken all the same.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cannot_start(cause: impl std::fmt::Display) -> Error {
    Error::new(super::Code::Io, format!("cannot start a thread: {cause}"))
}
