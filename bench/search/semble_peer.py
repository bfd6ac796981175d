"""semble's chunking, lexical index and ranking, without its model.

Reads {"root", "queries"} as JSON, and prints its times in milliseconds and the files that it finds.
"""

import importlib
import json
import sys
import time
from pathlib import Path

from semble.index.bm25 import BM25
from semble.index.create import _chunk_file
from semble.index.file_walker import walk_files
from semble.index.files import get_extensions
from semble.types import Chunk, ContentType

ranking = importlib.import_module("semble.search")
ranking._search_semantic = lambda *_: []


def build(root: Path) -> tuple[BM25, list[Chunk]]:
    index, chunks = BM25.empty(), []
    for file in walk_files(root, get_extensions([ContentType.CODE])):
        for chunk, tokens in zip(*(_chunk_file(file, file.relative_to(root).as_posix()) or ([], []))):
            index.add_document(str(len(chunks)), tokens)
            chunks.append(chunk)
    index.set_doc_order([str(number) for number in range(len(chunks))])
    return index, chunks


def main() -> None:
    job = json.load(sys.stdin)
    started = time.perf_counter()
    index, chunks = build(Path(job["root"]))
    index_ms = (time.perf_counter() - started) * 1000
    query_ms, files = [], []
    for query in job["queries"]:
        started = time.perf_counter()
        results = ranking.search(query, None, None, index, chunks, job["limit"], alpha=0.0)
        query_ms.append((time.perf_counter() - started) * 1000)
        files.append(list(dict.fromkeys(result.chunk.file_path for result in results)))
    json.dump({"indexMs": index_ms, "queryMs": query_ms, "files": files}, sys.stdout)


main()
