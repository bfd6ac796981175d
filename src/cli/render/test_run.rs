//! A test run: each failure with its place, then coverage, then the verdict.

use console::style;
use serde_json::Value;

use super::{items, text};

pub fn test_run(result: &Value) -> String {
    let mut lines = Vec::new();
    for chain in result["chains"].as_object().into_iter().flat_map(|chains| chains.values()) {
        let files: Vec<_> = items(chain).iter().map(text).collect();
        lines.push(files.join(&style(" > ").dim().to_string()));
    }
    lines.extend(items(&result["failures"]).iter().map(failure));
    for file in items(&result["uncovered"]) {
        let missed = ranges(items(&file["lines"]).iter().filter_map(Value::as_u64));
        let missed = if missed.is_empty() { missed } else { format!(", not run: {missed}") };
        lines.push(format!(
            "{}: {}% of lines{missed}",
            text(&file["file"]),
            file["percent"].as_f64().unwrap_or_default()
        ));
    }
    if let Some(percent) = result["coveragePercent"].as_f64().filter(|_| result["success"] == false) {
        lines.push(format!("{percent}% coverage"));
    }
    lines.push(verdict(result));
    lines.join("\n")
}

fn failure(failure: &Value) -> String {
    let line = failure["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
    let place = style(format!("{}{line}", text(&failure["file"]))).dim();
    let name = if failure["name"] == failure["file"] { String::new() } else { format!("{} ", text(&failure["name"])) };
    let message: String =
        text(&failure["message"]).lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
    format!("{} {}{place}\n{message}", style("FAIL").red().bold(), style(name).bold())
}

fn verdict(result: &Value) -> String {
    let (message, error) = (text(&result["message"]), text(&result["error"]));
    let seconds = result["duration_ms"].as_f64().unwrap_or_default() / 1000.0;
    let (summary, notes) = message.split_once("; ").unwrap_or((&message, ""));
    let headline = match result["outcome"].as_str() {
        Some("pass") => style(summary).green(),
        Some("regression") => style(summary).red(),
        Some("skip") => style(error.as_str()).yellow(),
        _ => style(error.as_str()).red(),
    };
    let notes: String = notes.split_terminator("; ").map(|note| format!("\nnote: {note}")).collect();
    format!("{} {}{notes}", headline.bold(), style(format!("[{seconds:.2} s]")).dim())
}

/// `3-5, 9`.
fn ranges(lines: impl Iterator<Item = u64>) -> String {
    let lines: Vec<_> = lines.collect();
    let spelt = lines.chunk_by(|line, next| line + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        only => only.iter().map(u64::to_string).collect(),
    });
    spelt.collect::<Vec<_>>().join(", ")
}
