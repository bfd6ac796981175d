// The worker behind `local-model.cjs`. `workerData` is the path of @huggingface/transformers.
// oxlint-disable unicorn/require-post-message-target-origin -- these are workers, not windows
'use strict';

const { availableParallelism } = require('node:os');
const { parentPort, workerData } = require('node:worker_threads');

// The host's stdout may carry MCP.
console.log = console.info = console.error;

const { pipeline } = require(workerData);

/** The runtime's threads spin while they wait for each other, so on every core they would stall the user's other work. */
const SESSION = { intraOpNumThreads: Math.max(1, availableParallelism() >> 1) };

/** @typedef {{ model: string, texts: string[], mayDownload: boolean }} Request */

/** @type {{ model: string, extract: any } | undefined} */
let loaded;

/**
 * @param {Request} request
 * @returns {Promise<number[][]>}
 */
async function embed({ model, texts, mayDownload }) {
  if (loaded?.model !== model) {
    await unload();
    loaded = {
      model,
      extract: await pipeline('feature-extraction', model, {
        dtype: 'q8',
        session_options: SESSION,
        local_files_only: !mayDownload,
      }),
    };
  }
  const vectors = [];
  // One at a time: a batch is padded to its longest text, which on a CPU costs more than it saves.
  for (const text of texts)
    vectors.push((await loaded.extract(text, { pooling: 'mean', normalize: true })).tolist()[0]);
  return vectors;
}

async function unload() {
  const last = loaded;
  loaded = undefined;
  await last?.extract.dispose();
}

/** @param {Request | 'close'} request */
async function answer(request) {
  if (request === 'close') return unload().finally(() => parentPort?.close());
  try {
    parentPort?.postMessage({ vectors: await embed(request) });
  } catch (error) {
    parentPort?.postMessage({ failure: error instanceof Error ? error.message : String(error) });
  }
}

let queue = Promise.resolve();
parentPort?.on('message', (request) => (queue = queue.then(() => answer(request))));
