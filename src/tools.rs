//! The list of tools. Every way in finds a tool here and calls it with JSON.

mod definition;
mod shorten;

use std::sync::LazyLock;

use crate::call::{Error, Result};
use crate::console;

pub use definition::{Definition, Reply};
pub use shorten::Shortening;

/// What a model is told about the tools as a set.
pub const GUIDANCE: &str = "\
    Outline a file with `symbols` before you read it, then read only the lines that you need.\n\
    Run tests with `test_runner`. Fall back to the shell only when it answers `framework: \"none\"`.\n\
    Before a change to several files, save a `checkpoint` labelled `pre-TASK`, with a short name for TASK. \
    Restore it when redoing the change is faster than repairing it.";

static TOOLS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let mut tools = vec![
        Definition::of::<crate::symbols::Symbols>()
            .function("symbols")
            .sync_function("symbolsSync")
            .shortening(OUTLINES),
        Definition::of::<crate::symbols::BatchSymbols>().function("batchSymbols").shortening(OUTLINES),
        Definition::of::<crate::chunk::ChunkTool>().function("chunk").shortening(CHUNKS),
        Definition::of::<crate::test_runner::TestRunner>().function("testRunner").shortening(TEST_RUN),
        Definition::of::<crate::checkpoint::CheckpointTool>().function("checkpoint").shortening(CHECKPOINT),
        Definition::of::<crate::eval::Evaluate>().function("evaluate").shortening(SCORES),
        Definition::of::<crate::index::Search>().function("search").shortening(HITS),
        Definition::of::<crate::index::IndexTool>().function("index"),
        Definition::of::<crate::index::Lookup>(),
        Definition::of::<crate::index::Dependencies>(),
        Definition::of::<crate::index::Dependents>(),
        Definition::of::<crate::index::Structure>(),
        Definition::of::<crate::index::GraphAnalysis>(),
        Definition::of::<crate::index::Pagerank>(),
        Definition::of::<crate::index::Framework>(),
        Definition::of::<crate::index::RecentChanges>(),
        Definition::of::<crate::index::Reload>(),
        Definition::of::<crate::index::CodebaseRetrieve>(),
        Definition::of::<crate::index::PipelineExtract>(),
        Definition::of::<crate::index::PipelineEmbed>(),
        Definition::of::<crate::index::PipelineStatus>(),
        Definition::of::<crate::index::PipelineDiagnose>(),
        Definition::of::<crate::index::PipelineRepair>(),
        Definition::of::<crate::index::RetrievalRate>(),
        Definition::of::<crate::index::RetrievalReportGap>(),
        Definition::of::<crate::index::RetrievalExplain>(),
        Definition::of::<crate::index::RetrievalSuggest>(),
        Definition::of::<crate::dev_loop::DevLoop>().function("devLoop").not_for_models(),
        Definition::of::<crate::dev_loop::Reflect>().function("reflect").not_for_models(),
        Definition::of::<crate::dev_loop::Convergence>().function("convergence").not_for_models(),
        Definition::of::<crate::dev_loop::Route>().function("route").not_for_models(),
    ];
    tools.push(Definition::of::<console::RailsConsole>().function("railsConsole").not_for_models());
    console::each_tool(&mut tools);
    tools
});

/// The console's tools have a server of their own, `swarm-native console`.
impl console::ToolVisitor for Vec<Definition> {
    fn visit<O: console::Operation>(&mut self) {
        self.push(Definition::of::<console::ConsoleTool<O>>().not_for_models());
    }
}

const OUTLINES: Shortening = Shortening {
    expendable: &["jsdoc"],
    advice: "Pass `name` with part of a symbol's name, or ask for fewer files or one `directory`.",
    ..Shortening::DEFAULT
};

const CHUNKS: Shortening = Shortening {
    expendable: &["content_hash", "context"],
    advice: "Ask for one file at a time, or read the file from the end of the last range shown.",
    ..Shortening::DEFAULT
};

const TEST_RUN: Shortening = Shortening {
    expendable: &["testCases", "command", "commandLine", "rawOutput", "chains", "selected"],
    items_shown: 16,
    advice: "The counts are complete. For the rest, run again with fewer `files` or with `test_name`.",
};

const CHECKPOINT: Shortening = Shortening {
    expendable: &["patch"],
    advice: "The action was carried out in full. For more of a diff, pass `paths`.",
    ..Shortening::DEFAULT
};

const SCORES: Shortening = Shortening {
    expendable: &["results"],
    advice: "The aggregates cover every query. For each query's scores, pass fewer at a time.",
    ..Shortening::DEFAULT
};

const HITS: Shortening = Shortening {
    expendable: &[],
    items_shown: 6,
    advice: "Read the files at the ranges given, or search again with a path or a smaller limit.",
};

pub fn all() -> &'static [Definition] {
    &TOOLS
}

pub fn find(name: &str) -> Result<&'static Definition> {
    all()
        .iter()
        .find(|tool| tool.name == name)
        .ok_or_else(|| Error::invalid_argument(format!("there is no tool named {name:?}")))
}
