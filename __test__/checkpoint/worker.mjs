// Makes checkpoint calls in a process of its own, and prints their results and the time they took.
import { checkpoint } from '../../js/index.mjs';

const { calls, options, killAfter, user } = JSON.parse(process.argv[2]);
if (user) {
  process.setgid(user);
  process.setuid(user);
}
if (killAfter !== undefined) setTimeout(() => process.kill(process.pid, 'SIGKILL'), killAfter).unref();

const start = performance.now();
const results = [];
for (const args of calls) results.push(await checkpoint(args, options));
console.log(JSON.stringify({ results, ms: performance.now() - start }));
