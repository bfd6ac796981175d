//! The list of tools. Every way in finds a tool here and calls it with JSON.

mod definition;
mod shorten;

use std::sync::LazyLock;

use crate::call::{Error, Result};

pub use definition::{Definition, Reply};
pub use shorten::Shortening;

/// What a model is told about the tools as a set.
pub const GUIDANCE: &str = "\
    Outline a file with `symbols` before you read it, then read only the lines that you need.\n\
    Run tests with `test_runner`. Fall back to the shell only when it answers `framework: \"none\"`.\n\
    Before a change to several files, save a `checkpoint` labelled `pre-TASK`, with a short name for TASK. \
    Restore it when redoing the change is faster than repairing it.";

static TOOLS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    vec![
        Definition::of::<crate::symbols::Symbols>().function("symbols").sync_function("symbolsSync"),
        Definition::of::<crate::symbols::BatchSymbols>().function("batchSymbols"),
        Definition::of::<crate::chunk::ChunkTool>().function("chunk"),
        Definition::of::<crate::test_runner::TestRunner>().function("testRunner"),
        Definition::of::<crate::checkpoint::CheckpointTool>().function("checkpoint"),
        Definition::of::<crate::eval::Evaluate>().function("evaluate"),
    ]
});

pub fn all() -> &'static [Definition] {
    &TOOLS
}

pub fn find(name: &str) -> Result<&'static Definition> {
    all()
        .iter()
        .find(|tool| tool.name == name)
        .ok_or_else(|| Error::invalid_argument(format!("there is no tool named {name:?}")))
}
