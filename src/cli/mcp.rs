//! `swarm-native mcp`.

use serde_json::{Map, json};

use super::commands::Command;
use super::{Exit, Invocation, flags};
use crate::mcp::Server;
use crate::tools;

/// About 12,000 tokens: room for a search at its default budget, and within what clients pass on.
const MAX_RESULT_BYTES: usize = 48 << 10;

pub fn command() -> Command {
    let served = || tools::all().iter().filter(|tool| tool.for_models);
    let settings: Map<_, _> = served()
        .filter_map(|tool| tool.settings_schema()["properties"].as_object())
        .flatten()
        .map(|(name, schema)| (name.clone(), schema.clone()))
        .collect();
    let schema = json!({ "properties": settings });
    let parser = clap::Command::new("mcp")
        .about("Serve the tools to an MCP client over stdio")
        .next_help_heading("Settings")
        .args(flags::from_schema(&schema, &[]));
    let run = move |invocation: &Invocation<'_>| {
        let server = Server {
            name: "swarm-native",
            instructions: tools::GUIDANCE,
            tools: served().collect(),
            settings: flags::to_json(&schema, invocation.matches)?,
            max_result_bytes: MAX_RESULT_BYTES,
        };
        server.serve(&invocation.host).map(|()| Exit::Success)
    };
    Command { parser, run: Box::new(run) }
}
