// Runs the optional local embedding model in a worker, so that the host's event loop never waits for it.
// oxlint-disable unicorn/require-post-message-target-origin -- these are workers, not windows
'use strict';

const { join } = require('node:path');
const { Worker } = require('node:worker_threads');

const PACKAGE = '@huggingface/transformers';

/** @typedef {{ resolve: (vectors: number[][]) => void, reject: (error: Error) => void }} Asker */

/** @type {{ worker: Worker, askers: Asker[] } | undefined} */
let running;

function start() {
  let library;
  try {
    library = require.resolve(PACKAGE);
  } catch {
    throw new Error(`it needs a package: run npm install ${PACKAGE}, or set embeddingUrl to use an endpoint`);
  }
  const worker = new Worker(join(__dirname, 'local-model-worker.cjs'), { workerData: library, execArgv: [] });
  const model = { worker, askers: /** @type {Asker[]} */ ([]) };
  /** @param {Error} error */
  const fail = (error) => {
    if (running === model) running = undefined;
    for (const asker of model.askers.splice(0)) asker.reject(error);
  };
  worker.on('message', ({ vectors, failure }) => {
    const asker = model.askers.shift();
    if (failure === undefined) asker?.resolve(vectors);
    else asker?.reject(new Error(failure));
  });
  worker.on('error', fail);
  worker.on('exit', () => fail(new Error('its worker has ended')));
  // The call that asks keeps the host alive for as long as is needed.
  worker.unref();
  return model;
}

/**
 * One vector for each text. The worker answers in the order that it was asked.
 * @param {string} model A name on the Hugging Face hub, or a folder.
 * @param {string[]} texts
 * @param {boolean} mayDownload
 * @returns {Promise<number[][]>}
 */
function embedLocally(model, texts, mayDownload) {
  const { worker, askers } = (running ??= start());
  worker.postMessage({ model, texts, mayDownload });
  return new Promise((resolve, reject) => askers.push({ resolve, reject }));
}

/** Lets the worker end by itself: ending it in the middle of native code would crash the host. */
function closeLocalModel() {
  running?.worker.postMessage('close');
  running = undefined;
}

module.exports = { embedLocally, closeLocalModel };
