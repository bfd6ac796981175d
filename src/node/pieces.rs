//! Cuts the long lists of a large result into pieces. `JSON.parse` holds the event loop, so
//! JavaScript parses one piece per turn.

use std::collections::{BTreeMap, VecDeque};

use serde_json::value::RawValue;

/// About two milliseconds of parsing.
const PIECE_BYTES: usize = 512 << 10;

/// A JSON array of items that belong at the end of a top-level field.
pub struct Piece {
    pub field: String,
    pub items: String,
}

/// The result with its long lists emptied, and their items in order.
pub fn split(json: String) -> (String, VecDeque<Piece>) {
    if json.len() <= 2 * PIECE_BYTES {
        return (json, VecDeque::new());
    }
    try_split(&json).unwrap_or_else(|| (json, VecDeque::new()))
}

fn try_split(json: &str) -> Option<(String, VecDeque<Piece>)> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let mut lists: Vec<(String, &str)> = fields.into_iter().map(|(field, value)| (field, value.get())).collect();
    lists.retain(|(_, list)| list.len() > PIECE_BYTES && list.starts_with('['));
    lists.sort_by_key(|(_, list)| list.as_ptr());

    let (mut head, mut pieces, mut copied) = (String::new(), VecDeque::new(), 0);
    for (field, list) in lists {
        let start = list.as_ptr().addr() - json.as_ptr().addr();
        head.push_str(json.get(copied..start)?);
        head.push_str("[]");
        copied = start + list.len();

        let mut items = String::new();
        let mut rest = serde_json::from_str::<Vec<&RawValue>>(list).ok()?.into_iter().peekable();
        while let Some(item) = rest.next() {
            items.push(if items.is_empty() { '[' } else { ',' });
            items.push_str(item.get());
            if items.len() >= PIECE_BYTES || rest.peek().is_none() {
                items.push(']');
                pieces.push_back(Piece { field: field.clone(), items: std::mem::take(&mut items) });
            }
        }
    }
    head.push_str(json.get(copied..)?);
    Some((head, pieces))
}
