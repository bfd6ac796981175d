//! What every call has in common: the [`Tool`] trait, the [`Host`] that made the call,
//! the [`Error`] that it may end in, and the threads that it runs on.

mod error;
mod host;
pub mod lenient;
mod packed;
pub mod pool;
mod tool;
pub mod wording;

pub use error::{Code, Error, Result, catch_panic};
pub use host::{Cancel, Env, Host, HostFunction, Link, Progress, Throttle};
pub use packed::Packed;
pub use pool::locked;
pub use tool::{Effect, Nothing, Runs, Tool};
