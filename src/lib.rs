//! The core of `@swarm/native`. Imports go one way: ways in, then tools, then foundations.
//! `docs/architecture.md` names each module's job.

// cargo-machete takes a module of ours for the crate of the same name.
#![warn(unused_crate_dependencies)]
// A panic here lands in somebody's editor.
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used))]

// Ways in.
pub mod cli;
pub mod mcp;
pub mod node;

// Tools.
pub mod checkpoint;
pub mod chunk;
pub mod console;
pub mod dev_loop;
pub mod eval;
pub mod index;
pub mod symbols;
pub mod test_runner;
pub mod tools;

// Foundations.
pub mod call;
pub mod imports;
pub mod process;
pub mod syntax;
pub mod workspace;
