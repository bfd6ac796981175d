// The types of `@swarm/native` as an ES module.
import type { OpenCodePlugin } from '../index.js';

export * from '../index.js';

declare const plugin: OpenCodePlugin;
export default plugin;
