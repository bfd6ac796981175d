// The types of `@swarm/native/server` as CommonJS.
import type { OpenCodePlugin } from '../index.js';

declare const plugin: OpenCodePlugin;
export = plugin;
