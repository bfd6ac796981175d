// The types of `@swarm/native/opencode` as an ES module.
export * from './opencode.js';
