//! The list of tools. Every way in finds a tool here and calls it with JSON.

mod definition;

use std::sync::LazyLock;

use crate::call::{Error, Result};

pub use definition::{Definition, Reply};

static TOOLS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    vec![
        // Definition::of::<symbols::Symbols>().function("symbols").sync_function("symbolsSync"),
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
