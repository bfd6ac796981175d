//! Merges small pieces into chunks, so that an edit moves no cut but those next to it.
//!
//! Filling chunks from left to right would let one added line shift every later cut. Instead the
//! pieces are halved at their best cut until the parts are small, and a part that is too small
//! joins the neighbour across its worse cut. Neither step looks at sizes further away.

use std::cmp::Reverse;
use std::ops::Range;

use super::cut::Piece;

/// Code of fewer lines counts as small, however long they are.
const MIN_LINES: usize = 4;

/// All of `pieces` as one chunk if they fit, and else in large parts.
pub fn if_too_long(pieces: &[Piece], max: usize) -> Vec<&[Piece]> {
    let all = Sizes::new(pieces, usize::MAX).characters(0..pieces.len());
    if pieces.is_empty() || all > max { small_neighbours(pieces, max / 3, max, false) } else { vec![pieces] }
}

/// Groups of at most `max` characters, and of at least `min` wherever a neighbour has room.
pub fn small_neighbours(pieces: &[Piece], min: usize, max: usize, is_code: bool) -> Vec<&[Piece]> {
    let sizes = Sizes::new(pieces, if is_code { min.div_ceil(MIN_LINES) } else { usize::MAX });
    let is_small = |part: &Range<usize>| sizes.weight(part.clone()) < min;
    let fits = |part: Range<usize>| sizes.characters(part) <= max;

    let mut parts = Vec::new();
    let mut pending = Vec::from_iter((!pieces.is_empty()).then_some(0..pieces.len()));
    while let Some(part) = pending.pop() {
        let stays = sizes.weight(part.clone()) <= 2 * min && fits(part.clone());
        match (part.start + 1..part.end).min_by_key(|&index| pieces[index].rank).filter(|_| !stays) {
            Some(cut) => pending.extend([cut..part.end, part.start..cut]),
            None => parts.push(part),
        }
    }

    // A cut is the index of the part after it.
    let rank = |cut: usize| parts.get(cut).filter(|_| cut > 0).map(|part| pieces[part.start].rank);
    let mut unwanted: Vec<usize> = (0..parts.len())
        .filter(|&index| is_small(&parts[index]))
        .map(|index| if rank(index) >= rank(index + 1) { index } else { index + 1 })
        .filter(|&cut| rank(cut).is_some())
        .collect();
    unwanted.sort_by_key(|&cut| Reverse(rank(cut)));
    unwanted.dedup();
    // For the first and the last part of each group, the part at its other end.
    let mut other_end: Vec<usize> = (0..parts.len()).collect();
    for cut in unwanted {
        let (first, last) = (other_end[cut - 1], other_end[cut]);
        if first < cut && cut <= last && fits(parts[first].start..parts[last].end) {
            (other_end[first], other_end[last]) = (last, first);
        }
    }

    // What found no room on its preferred side tries the other.
    let mut groups: Vec<Range<usize>> = Vec::new();
    let mut first = 0;
    while let Some(&last) = other_end.get(first) {
        let group = parts[first].start..parts[last].end;
        match groups.last_mut() {
            Some(before) if (is_small(before) || is_small(&group)) && fits(before.start..group.end) => {
                before.end = group.end
            }
            _ => groups.push(group),
        }
        first = last + 1;
    }
    groups.into_iter().map(|group| &pieces[group]).collect()
}

/// The size of any run of pieces, in constant time.
struct Sizes<'p> {
    pieces: &'p [Piece],
    /// Before each piece and after the last: the characters with the gaps, and the weight.
    totals: Vec<(usize, usize)>,
}

impl<'p> Sizes<'p> {
    /// A piece weighs as many characters as it has, but at most `per_line` for each line.
    fn new(pieces: &'p [Piece], per_line: usize) -> Self {
        let mut total = (0, 0);
        let running = pieces.iter().map(|piece| {
            total.0 += separator(piece) + piece.characters;
            total.1 += piece.characters.min(piece.lines.saturating_mul(per_line));
            total
        });
        Sizes { pieces, totals: std::iter::once((0, 0)).chain(running).collect() }
    }

    fn characters(&self, run: Range<usize>) -> usize {
        self.totals[run.end].0 - self.totals[run.start].0 - self.pieces[run].first().map_or(0, separator)
    }

    fn weight(&self, run: Range<usize>) -> usize {
        self.totals[run.end].1 - self.totals[run.start].1
    }
}

/// Pieces from different places are joined by one newline.
fn separator(piece: &Piece) -> usize {
    piece.gap.unwrap_or(1)
}
