"""Times another chunker on the files named on standard input. Usage: chunk-peers.py LANGUAGE PEER"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import tree_sitter_python
import tree_sitter_typescript

# Our default of 512 tokens.
MAX_CHARACTERS = 1792

Chunker = Callable[[list[str]], list[list[str]]]


def semble(language: str) -> Chunker:
    from semble.chunking.chunking import chunk_source

    return lambda texts: [[chunk.content for chunk in chunk_source(text, "file", language)] for text in texts]


def chonkie(language: str) -> Chunker:
    from chonkie import CodeChunker

    chunker = CodeChunker(language=language, tokenizer="character", chunk_size=MAX_CHARACTERS)
    return lambda texts: [[chunk.text for chunk in chunker.chunk(text)] for text in texts]


def text_splitter(language: str) -> Chunker:
    """The crate's own binding. `chunk_all` runs on every core."""
    from semantic_text_splitter import CodeSplitter

    grammar = tree_sitter_python.language() if language == "python" else tree_sitter_typescript.language_typescript()
    return CodeSplitter(grammar, MAX_CHARACTERS).chunk_all


def measure(language: str, name: str, files: list[str]) -> dict[str, object]:
    chunker = {"semble": semble, "chonkie": chonkie, "text-splitter": text_splitter}[name](language)
    chunker(["a = 1"])
    start = time.perf_counter()
    chunks = chunker([Path(file).read_text(encoding="utf-8") for file in files])
    ms = (time.perf_counter() - start) * 1000
    return {"ms": ms, "characters": sum(len("".join(chunk.split())) for file in chunks for chunk in file)}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2], sys.stdin.read().splitlines())))
