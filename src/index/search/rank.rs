//! Orders passages. Every matching file gets a first score from its words; the best of them are
//! scored again with their chunks and their name; then each file's chunks are spread out.

use super::evidence::{Collection, Evidence, Match};
use super::query::Query;
use super::{Weights, file_name};
use crate::index::catalog::Document;
use crate::index::extract::{Role, Standing};
use crate::index::lexicon::field;

/// At least this many files are scored the second time.
const SHORTLIST: usize = 60;
const NOT_LISTED: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Ranked {
    pub document: u32,
    pub passage: u16,
    pub score: f32,
}

pub struct Ranking {
    /// Best first.
    pub passages: Vec<Ranked>,
    /// The number of files that match at all.
    pub candidates: usize,
    /// How telling each of the query's words is.
    pub rarity: Vec<f32>,
}

/// What speaks for one file. Each is about 1 at most.
#[derive(Clone, Copy, Default)]
struct Signals {
    text: f32,
    names: f32,
    docs: f32,
    file_name: f32,
    folder: f32,
    definition: f32,
    loose_definition: f32,
    embedding: f32,
    coverage: f32,
}

/// One word in one file.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: f32,
    likeness: f32,
    name: f32,
    doc: f32,
    file_name: f32,
    folder: f32,
}

pub struct Ranker<'a> {
    pub collection: &'a Collection<'a>,
    pub query: &'a Query,
    pub evidence: &'a Evidence,
    /// The passages that are nearest to the query in meaning, with their similarity.
    pub nearest: &'a [Ranked],
    pub weights: &'a Weights,
}

fn rarity(holders: f32, all: f32) -> f32 {
    (1.0 + (all - holders + 0.5).max(0.5) / (holders + 0.5)).ln()
}

/// BM25's share of a word's full worth that `count` occurrences earn.
fn saturation(count: f32, relative_length: f32, k: f32, b: f32) -> f32 {
    count / (count + k * (1.0 - b + b * relative_length))
}

/// The same proportions, summing to 1.
fn shares(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let values: Vec<f32> = values.collect();
    let sum = values.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    values.iter().map(|value| value / sum).collect()
}

impl Ranker<'_> {
    /// Ranks the passages of the documents that `admits` takes, for about `limit` results.
    pub fn rank(&self, limit: usize, admits: impl Fn(u32) -> bool) -> Ranking {
        let documents = || self.collection.parts.iter().flat_map(|part| &part.catalog.documents);
        let lengths: Vec<f32> = documents().map(|document| document.length as f32).collect();
        let passages = documents().map(|document| document.passage_lengths.len()).sum::<usize>().max(1) as f32;
        let most_dependents = documents().map(|document| document.dependents).max().unwrap_or(0);

        let mut signals = vec![Signals::default(); self.collection.size];
        let rarities = self.rarities(passages);
        let importance = self.importance(&rarities);
        let in_paths = self.importance_in_paths(&importance);
        self.add_words(&mut signals, &lengths, &rarities, &importance, &in_paths);
        self.add_definitions(&mut signals);
        for near in self.nearest {
            let embedding = &mut signals[near.document as usize].embedding;
            *embedding = embedding.max(near.score);
        }

        let matches = |it: &Signals| it.text + it.file_name + it.folder + it.definition + it.embedding > 0.0;
        let candidates: Vec<u32> = (0..)
            .zip(&signals)
            .filter(|(number, it)| matches(it) && admits(*number))
            .map(|(number, _)| number)
            .collect();
        let best_text =
            candidates.iter().map(|&number| signals[number as usize].text).fold(f32::MIN_POSITIVE, f32::max);
        let asked_for = Role::ALL.map(|role| self.query.asks_for(role));
        let prior = |document: &Document| self.prior(document, asked_for[document.role as usize], most_dependents);
        let weights = self.weights;
        let base = |it: &Signals| {
            weights.file * it.text / best_text
                + weights.names * it.names
                + weights.docs * it.docs
                + weights.folder * it.folder
                + weights.definition * it.definition
                + weights.loose_definition * it.loose_definition
                + weights.embedding * it.embedding
                + weights.x1 * it.coverage
        };
        let first_score = |number: u32| {
            let it = &signals[number as usize];
            (base(it) + weights.chunk * it.text / best_text + (weights.file_name + weights.whole_name) * it.file_name)
                * prior(self.collection.get(number).1)
        };
        let mut shortlist: Vec<(u32, f32)> = candidates.iter().map(|&number| (number, first_score(number))).collect();
        let size = SHORTLIST.max(limit.saturating_mul(2));
        if shortlist.len() > size {
            shortlist.select_nth_unstable_by(size, |a, b| b.1.total_cmp(&a.1).then_with(|| self.by_path(a.0, b.0)));
            shortlist.truncate(size);
        }

        let mean_passage = lengths.iter().sum::<f32>() / passages;
        let chunks = self.score_chunks(&shortlist, &rarities, mean_passage);
        let best_chunk = chunks.iter().flatten().map(|chunk| chunk.text).fold(f32::MIN_POSITIVE, f32::max);
        let mut ranked = Vec::new();
        for (&(number, _), chunks) in shortlist.iter().zip(chunks) {
            let document = self.collection.get(number).1;
            let fit = file_name::fit(&document.path, self.query, &in_paths);
            let own_best = chunks.iter().map(|chunk| chunk.text).fold(0.0, f32::max) / best_chunk;
            let score = base(&signals[number as usize])
                + weights.chunk * own_best
                + weights.x2 * chunks.first().map_or(0.0, |chunk| chunk.text / best_chunk)
                + weights.x3 * fit.of_query * fit.of_name
                + weights.file_name * fit.of_query
                + weights.whole_name * fit.of_name * fit.of_name;
            let worths = chunks.iter().map(|chunk| chunk.text / best_chunk + chunk.bonus);
            self.spread(number, score * prior(document), worths, &mut ranked);
        }
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| self.by_path(a.document, b.document)));
        Ranking { passages: ranked, candidates: candidates.len(), rarity: rarities }
    }

    /// Ties are settled so that an updated index answers as a new one does.
    fn by_path(&self, a: u32, b: u32) -> std::cmp::Ordering {
        let key = |number| {
            let (part, document) = self.collection.get(number);
            (&document.path, part)
        };
        key(a).cmp(&key(b))
    }

    /// By passages, of which even a small repository has enough to tell rare words from common ones.
    fn rarities(&self, passages: f32) -> Vec<f32> {
        let of =
            |matches: &[Match]| rarity(matches.iter().map(|it| f64::from(it.likeness)).sum::<f64>() as f32, passages);
        self.query.words.iter().zip(&self.evidence.words).map(|(word, matches)| word.weight * of(matches)).collect()
    }

    /// Each plain word's share of the query. A word that the code does not know has none.
    fn importance(&self, rarities: &[f32]) -> Vec<f32> {
        let words = self.query.words.iter().zip(&self.evidence.words).zip(rarities);
        let worth = words.map(|((word, matches), rarity)| {
            if word.written.is_empty() || matches.is_empty() { 0.0 } else { rarity.powf(self.weights.name_idf) }
        });
        shares(worth)
    }

    /// A word that is in many paths, as `handler` is in a folder of handlers, says little by being in one.
    fn importance_in_paths(&self, importance: &[f32]) -> Vec<f32> {
        let paths = |matches: &[Match]| {
            matches.iter().filter(|it| it.fields & (field::FILE_NAME | field::FOLDER) != 0).count().max(1) as f32
        };
        shares(
            self.evidence
                .words
                .iter()
                .zip(importance)
                .map(|(matches, share)| share / paths(matches).powf(self.weights.x7)),
        )
    }

    fn add_words(
        &self,
        signals: &mut [Signals],
        lengths: &[f32],
        rarities: &[f32],
        importance: &[f32],
        in_paths: &[f32],
    ) {
        let weights = self.weights;
        let mean_length =
            (lengths.iter().map(|&length| f64::from(length)).sum::<f64>() as f32 / lengths.len() as f32).max(1.0);
        let (mut tallies, mut holders) = (vec![Tally::default(); signals.len()], Vec::new());
        for (place, matches) in self.evidence.words.iter().enumerate() {
            for it in matches {
                let tally = &mut tallies[it.document as usize];
                if tally.likeness == 0.0 {
                    holders.push(it.document as usize);
                }
                let has = |field: u8| if it.fields & field != 0 { it.likeness } else { 0.0 };
                tally.likeness = tally.likeness.max(it.likeness);
                tally.count += f32::from(it.count) * it.likeness;
                tally.name += has(field::NAME) + weights.top * has(field::TOP_LEVEL);
                tally.doc += has(field::DOC);
                tally.file_name = tally.file_name.max(has(field::FILE_NAME).sqrt());
                tally.folder = tally.folder.max(has(field::FOLDER).sqrt());
            }
            let in_files = holders.iter().map(|&number| f64::from(tallies[number].likeness)).sum::<f64>() as f32;
            let by_files = self.query.words[place].weight * rarity(in_files, signals.len() as f32);
            let rarity = by_files + weights.x4 * (rarities[place] - by_files);
            for number in holders.drain(..) {
                let (tally, it) = (std::mem::take(&mut tallies[number]), &mut signals[number]);
                let relative_length = lengths[number] / mean_length;
                it.text += rarity * saturation(tally.count, relative_length, weights.k_file, weights.b_file);
                it.names += importance[place] * saturation(tally.name, relative_length, 1.0, weights.x5);
                it.docs += importance[place] * saturation(tally.doc, relative_length, 1.0, weights.x5);
                it.file_name += in_paths[place] * tally.file_name;
                it.folder += in_paths[place] * tally.folder * (1.0 - weights.x8 * tally.file_name);
                it.coverage += importance[place] * tally.likeness;
            }
        }
    }

    fn definition_worth(&self, strength: u8) -> f32 {
        let worth = match Standing::of_strength(strength) {
            Standing::Type => 1.0,
            Standing::Function => 0.9,
            Standing::Value => 0.8,
            Standing::Method => self.weights.method,
            Standing::Module => 0.45,
            Standing::Reexport => self.weights.reexport,
            Standing::Property => 0.25,
        };
        if strength % 2 == 1 { worth } else { worth * (1.0 - self.weights.export) }
    }

    fn add_definitions(&self, signals: &mut [Signals]) {
        let mut best = rustc_hash::FxHashMap::<(u32, usize, bool), f32>::default();
        for (name, matches) in self.query.names.iter().zip(&self.evidence.names) {
            // A name that is defined everywhere, such as `new`, points nowhere.
            let dilution = (matches.len() as f32).powf(if name.is_exact { self.weights.x6 + 0.15 } else { 0.5 });
            for it in matches {
                let worth = best.entry((it.document, name.group, name.is_exact)).or_default();
                *worth = worth.max(name.certainty * self.definition_worth(it.count) / dilution);
            }
        }
        let mut best: Vec<_> = best.into_iter().collect();
        best.sort_unstable_by_key(|(key, _)| *key);
        let words = self.query.words.iter().filter(|word| !word.written.is_empty()).count().max(1) as f32;
        for ((document, _, is_exact), worth) in best {
            let it = &mut signals[document as usize];
            if is_exact { it.definition += worth } else { it.loose_definition += worth / words.sqrt() }
        }
    }

    /// What a file's score is multiplied by, whatever the query's words.
    fn prior(&self, document: &Document, is_asked_for: bool, most_dependents: u32) -> f32 {
        let loss = match document.role {
            _ if document.path.ends_with(".d.ts") || document.path.ends_with(".pyi") => 0.4,
            Role::Source => 0.0,
            _ if is_asked_for => 0.0,
            Role::Test | Role::Other => 1.0,
            Role::Aside => 0.8,
            Role::Prose => self.weights.prose,
        };
        let centrality = (document.dependents as f32).ln_1p() / (most_dependents.max(4) as f32).ln_1p();
        (1.0 - self.weights.role * loss)
            * (1.0 + self.weights.graph * centrality)
            * (document.length as f32 / 1000.0 + 0.05).powf(self.weights.size)
    }

    /// For each file of the shortlist, the scores of its chunks.
    fn score_chunks(&self, shortlist: &[(u32, f32)], rarities: &[f32], mean_length: f32) -> Vec<Vec<ChunkScore>> {
        let weights = self.weights;
        let mut places = vec![NOT_LISTED; self.collection.size];
        shortlist.iter().zip(0..).for_each(|(&(number, _), place)| places[number as usize] = place);
        let documents: Vec<&Document> = shortlist.iter().map(|&(number, _)| self.collection.get(number).1).collect();
        let mut chunks: Vec<_> =
            documents.iter().map(|it| vec![ChunkScore::default(); it.passage_lengths.len()]).collect();
        let mut touched = Vec::new();
        for (matches, rarity) in self.evidence.words.iter().zip(rarities) {
            for it in matches {
                let place = places[it.document as usize] as usize;
                let Some(file) = chunks.get_mut(place) else { continue };
                let Some(chunk) = file.get_mut(usize::from(it.passage)) else { continue };
                let has = |field: u8| f32::from(u8::from(it.fields & field != 0));
                chunk.count += it.likeness
                    * (f32::from(it.count) + weights.name_tf * has(field::NAME) + weights.doc_tf * has(field::DOC));
                touched.push((place, usize::from(it.passage)));
                // Every chunk of a file is about what its path says.
                if it.fields & (field::FILE_NAME | field::FOLDER) != 0 {
                    for (passage, chunk) in file.iter_mut().enumerate() {
                        chunk.count += it.likeness * weights.path_tf;
                        touched.push((place, passage));
                    }
                }
            }
            for (place, passage) in touched.drain(..) {
                let (chunk, length) =
                    (&mut chunks[place][passage], 2.0 * f32::from(documents[place].passage_lengths[passage]));
                chunk.text += rarity
                    * saturation(
                        std::mem::take(&mut chunk.count),
                        length / mean_length.max(1.0),
                        weights.k_chunk,
                        weights.b_chunk,
                    );
            }
        }
        let definitions = self.query.names.iter().zip(&self.evidence.names).flat_map(|(name, matches)| {
            let weight = name.certainty * if name.is_exact { 3.0 } else { 0.1 };
            matches.iter().map(move |it| (it.document, it.passage, weight * self.definition_worth(it.count)))
        });
        for (document, passage, bonus) in
            definitions.chain(self.nearest.iter().map(|near| (near.document, near.passage, near.score)))
        {
            if let Some(chunk) =
                chunks.get_mut(places[document as usize] as usize).and_then(|file| file.get_mut(usize::from(passage)))
            {
                chunk.bonus = chunk.bonus.max(bonus);
            }
        }
        chunks
    }

    /// A file's best chunk gets the file's score, and each further one less.
    fn spread(&self, document: u32, score: f32, worths: impl Iterator<Item = f32>, ranked: &mut Vec<Ranked>) {
        let mut worths: Vec<(u16, f32)> = (0..=u16::MAX).zip(worths).collect();
        worths.sort_by(|a, b| b.1.total_cmp(&a.1));
        let Some(&(_, best)) = worths.first() else { return };
        let mut share = 1.0;
        for (place, (passage, worth)) in
            worths.into_iter().enumerate().take_while(|(place, (_, worth))| *place == 0 || *worth > 0.0)
        {
            ranked.push(Ranked {
                document,
                passage,
                score: if place == 0 { score } else { score * share * worth / best },
            });
            share *= 1.0 - self.weights.spread;
        }
    }
}

#[derive(Clone, Copy, Default)]
struct ChunkScore {
    /// BM25.
    text: f32,
    /// For a definition or a near meaning. It only chooses among the chunks of one file.
    bonus: f32,
    /// The occurrences of the word that is being added.
    count: f32,
}
