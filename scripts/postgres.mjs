// A PostgreSQL server with pgvector of one's own, on loopback, for tests and benchmarks.
import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Where `.ci/setup/index.sh` installs it. */
export const postgresBin = process.env.SWARM_TEST_POSTGRES_BIN ?? '/var/tmp/swarm-native-postgres/bin';
export const password = 'correct-horse-battery';

const NOBODY = 65534;

/** @returns {Promise<number>} */
export function freePort() {
  return new Promise((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
      server.close(() => resolve(port));
    });
  });
}

/** @param {Record<string, string>} [files] Written to the data folder before the server starts. */
export async function startPostgres(files = {}) {
  const [home, port] = [mkdtempSync(join(tmpdir(), 'swarm-postgres-')), await freePort()];
  const data = join(home, 'data');
  // PostgreSQL refuses to run as root.
  const asRoot = process.getuid?.() === 0;
  /** @type {(path: string, mode: number) => void} */
  const own = (path, mode) => {
    chmodSync(path, mode);
    if (asRoot) chownSync(path, NOBODY, NOBODY);
  };
  /** @type {(program: string, ...args: string[]) => void} */
  const run = (program, ...args) => {
    const user = asRoot ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'] : [];
    const [first, ...rest] = [...user, join(postgresBin, program), ...args];
    execFileSync(first, rest, { cwd: home, stdio: 'pipe' });
  };
  own(home, 0o700);
  writeFileSync(join(home, 'password'), password);
  run('initdb', '-D', data, '-U', 'swarm', '--pwfile=password', '-A', 'scram-sha-256', '-E', 'UTF8', '--no-sync');
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(data, name), content);
    own(join(data, name), 0o600);
  }
  run('pg_ctl', '-D', data, '-l', 'log', '-w', '-t', '200', '-o', `-h 127.0.0.1 -p ${port} -k ${home} -F`, 'start');
  const url = `postgres://swarm:${password}@127.0.0.1:${port}/postgres`;
  return {
    url,
    /** @type {(statement: string) => string} */
    sql: (statement) =>
      execFileSync(join(postgresBin, 'psql'), [url, '-XAtqc', statement], {
        encoding: 'utf8',
        maxBuffer: 1 << 30,
      }).trim(),
    stop() {
      run('pg_ctl', '-D', data, '-m', 'immediate', 'stop');
      rmSync(home, { recursive: true, force: true });
    },
  };
}
