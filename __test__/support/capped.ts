// Calls tools in a Node process of their own, which is killed if it takes too much memory.
// V8 cannot start under a cap on address space, and a cgroup needs rights, so its RSS is watched.
import { fork } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitEnv } from './index.ts';

/** The most memory that the process has held, in MiB. Linux only. */
function peakOf(pid: number) {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
}

/** A call throws if the process dies, passes `capMiB`, or gives no answer within `patienceMs`. */
export function cappedProcess(cwd: string, { capMiB = 512, patienceMs = 90_000 } = {}) {
  const options = { cwd, env: gitEnv, execPath: 'node', execArgv: [], serialization: 'json' } as const;
  const child = fork(join(import.meta.dir, 'capped-child.cjs'), options);

  async function call(tool: string, args: object = {}, settings: object = {}): Promise<any> {
    const { promise, resolve, reject } = Promise.withResolvers();
    const deadline = Date.now() + patienceMs;
    function check() {
      const peak = peakOf(child.pid!);
      if (peak <= capMiB && Date.now() < deadline) return;
      reject(new Error(`${tool} ${peak > capMiB ? `took ${Math.round(peak)} MiB, over ${capMiB}` : 'hangs'}`));
      child.kill('SIGKILL');
    }
    const died = (code, signal) => reject(new Error(`the process ended in ${tool}, with ${signal ?? code}`));
    const watch = setInterval(check, 20);
    child.once('exit', died).once('message', (answer) => {
      check();
      resolve(answer);
    });
    child.send([tool, args, settings]);
    return promise.finally(() => {
      clearInterval(watch);
      child.off('exit', died);
    });
  }

  return { call, [Symbol.dispose]: () => void child.kill('SIGKILL') };
}
