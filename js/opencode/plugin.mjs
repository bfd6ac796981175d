// `@swarm/native/server`, the entry that OpenCode looks for first. It has no other export, because
// older versions of OpenCode take every export for a plugin.
export { default } from './plugin.cjs';
