// The types of `@swarm/native/server` as an ES module.
export { default } from './index.mjs';
