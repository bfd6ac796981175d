//! How much each ranking signal counts. `docs/benchmarks.md` has the ablation behind them.

use schemars::JsonSchema;
use serde::Deserialize;

/// The weight of each ranking signal. A signal's value lies between 0 and 1.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "RankingWeights")]
pub struct Weights {
    /// BM25 of the file's best chunk.
    pub chunk: f32,
    /// BM25 of the whole file.
    pub file: f32,
    /// The query's words in the names that the file declares.
    pub names: f32,
    /// The query's words at the start of its doc comments.
    pub docs: f32,
    /// How much of the query the file's name spells.
    pub file_name: f32,
    /// How much of the file's name the query spells.
    pub whole_name: f32,
    /// The query's words in the names of its folders.
    pub folder: f32,
    /// The file defines a name that the query holds as code.
    pub definition: f32,
    /// The file defines a name that words of the query spell.
    pub loose_definition: f32,
    /// What a definition loses by being private.
    pub export: f32,
    /// What a longer or shorter form of a word counts for, such as `config` for `configuration`.
    pub prefix: f32,
    /// What an identifier counts for that joins two neighbouring words of the query.
    pub pair: f32,
    /// The gain of a file that many others depend on.
    pub graph: f32,
    /// What tests, examples and documents lose, unless the query asks for them.
    pub role: f32,
    /// What each further chunk of one file loses.
    pub spread: f32,
    /// The similarity of embeddings, where there are any.
    pub embedding: f32,
    pub x1: f32,
    pub x2: f32,
    pub x3: f32,
    pub x4: f32,
    pub x5: f32,
    pub x6: f32,
    pub x7: f32,
    pub x8: f32,
    pub k_file: f32,
    pub b_file: f32,
    pub k_chunk: f32,
    pub b_chunk: f32,
    pub embedded: f32,
    pub capital: f32,
    pub top: f32,
    pub size: f32,
    pub method: f32,
    pub reexport: f32,
    pub prose: f32,
    pub name_idf: f32,
    pub name_tf: f32,
    pub doc_tf: f32,
    pub path_tf: f32,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            chunk: 1.0,
            file: 1.0,
            names: 0.3,
            docs: 0.2,
            file_name: 0.8,
            whole_name: 0.3,
            folder: 0.3,
            definition: 2.0,
            loose_definition: 0.3,
            export: 0.3,
            prefix: 0.4,
            pair: 0.5,
            graph: 0.15,
            role: 0.6,
            spread: 0.5,
            embedding: 0.8,
            x1: 0.0,
            x2: 0.0,
            x3: 0.0,
            x4: 0.0,
            x5: 0.0,
            x6: 0.0,
            x7: 0.0,
            x8: 0.0,
            k_file: 2.0,
            b_file: 0.5,
            k_chunk: 1.2,
            b_chunk: 0.4,
            embedded: 0.35,
            capital: 0.15,
            top: 0.3,
            size: 0.0,
            method: 0.55,
            reexport: 0.35,
            prose: 0.8,
            name_idf: 0.5,
            name_tf: 1.0,
            doc_tf: 0.5,
            path_tf: 0.5,
        }
    }
}
