//! `swarm-native checkpoint`.

use std::fmt::Write;

use comfy_table::{Table, presets};
use console::style;
use serde_json::Value;

use super::{items, text};

pub fn checkpoint(result: &Value) -> String {
    let mut lines = Vec::new();
    for field in ["restored", "removed", "skipped", "evicted"] {
        lines.extend(items(&result[field]).iter().map(|name| row(field, name)));
    }
    lines.extend(items(&result["files"]).iter().map(|file| row(&text(&file["status"]), &file["path"])));
    if let Some(patch) = result["patch"].as_str().filter(|patch| !patch.is_empty()) {
        lines.push(coloured(patch));
    }
    if result["truncated"] == true {
        lines.push(style("The patch is cut short. Name a path to see its part.").dim().to_string());
    }
    lines.push(if result["action"] == "list" { list(items(&result["checkpoints"])) } else { text(&result["message"]) });
    let warning = |warning| format!("{} {}", style("warning:").yellow().bold(), printable(&text(warning)));
    lines.extend(items(&result["warnings"]).iter().map(warning));
    lines.join("\n")
}

fn row(what: &str, name: &Value) -> String {
    format!("{} {}", style(format!("{what:<8}")).dim(), printable(&text(name)))
}

/// Names and files may hold escape sequences, which a terminal would obey.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
}

fn coloured(patch: &str) -> String {
    let is_terminal = console::Term::stdout().is_term();
    patch.split_terminator('\n').fold(String::new(), |mut all, line| {
        let shown = style(if is_terminal { printable(line.trim_end_matches('\r')) } else { line.to_owned() });
        let shown = match line.as_bytes() {
            [b'+', ..] => shown.green(),
            [b'-', ..] => shown.red(),
            [b'@', ..] => shown.cyan(),
            [b' ', ..] => shown,
            _ => shown.bold(),
        };
        // Writing to a string cannot fail.
        let _ = write!(all, "\n{shown}");
        all
    }) + "\n"
}

fn list(checkpoints: &[Value]) -> String {
    if checkpoints.is_empty() {
        return "No checkpoints. Save one with: swarm-native checkpoint save LABEL".to_owned();
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["LABEL", "SAVED", "COMMIT", "CHANGED", ""]);
    for checkpoint in checkpoints {
        let field = |name: &str| printable(&text(&checkpoint[name]));
        let marks = ["automatic", "pinned"].into_iter().filter(|&mark| checkpoint[mark] == true).map(str::to_owned);
        let scope = items(&checkpoint["scope"]).iter().take(1).map(|path| format!("in {}", printable(&text(path))));
        let notes = marks.chain(scope).collect::<Vec<_>>().join(", ");
        let commit = field("sha").chars().take(7).collect();
        table.add_row([field("label"), field("timestamp"), commit, field("filesChanged"), notes]);
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}
