// Real OpenCode, offline, talking to a scripted model on loopback.
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder, gitEnv, npmPackages } from './index.ts';

/** Both generations of OpenCode, each from its makers' package of the binary. */
const BINARY_PACKAGES = {
  1: [`opencode-${process.platform}-${process.arch}`, '1.19.5'],
  2: [`@opencode/cli-${process.platform}-${process.arch}`, '2.2.5'],
};

export function opencodeBinary(generation: 1 | 2 = 1) {
  const [name, version] = BINARY_PACKAGES[generation];
  return join(npmPackages(`${name}@${version}`), 'node_modules', name, 'bin/opencode');
}

/** What the model does next: say something, or call a tool. */
export type Step = string | { tool: string; args: object };

/**
 * A chat-completions server. `script` is a list of steps, or a function of each request.
 * A request without tools asks for a title and does not advance the script.
 */
export function scriptedModel(script: Step[] | ((request: any) => Step | Promise<Step>)) {
  const requests: any[] = [];
  const server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    idleTimeout: 0,
    async fetch(http) {
      const request = await http.json();
      if (!request.tools?.length) return stream('A title', 0);
      const turn = requests.push(request) - 1;
      return stream(typeof script === 'function' ? await script(request) : (script[turn] ?? 'Done.'), turn);
    },
  });
  return {
    baseURL: `http://127.0.0.1:${server.port}/v1`,
    requests,
    /** The text of every tool result that the model has been shown, in order. */
    toolResults: (): string[] =>
      (requests.at(-1)?.messages ?? []).filter((message) => message.role === 'tool').map((message) => message.content),
    [Symbol.dispose]: () => void server.stop(true),
  };
}

function stream(step: Step, turn: number) {
  const says = typeof step === 'string';
  const call = says ? undefined : { name: step.tool, arguments: JSON.stringify(step.args) };
  const delta = says
    ? { content: step }
    : { tool_calls: [{ index: 0, id: `call_${turn}`, type: 'function', function: call }] };
  const choices = [
    { index: 0, delta: { role: 'assistant', ...delta }, finish_reason: null },
    { index: 0, delta: {}, finish_reason: says ? 'stop' : 'tool_calls' },
  ];
  const events = choices.map((choice) =>
    JSON.stringify({
      id: `reply_${turn}`,
      object: 'chat.completion.chunk',
      created: 1,
      model: 'scripted',
      choices: [choice],
    }),
  );
  const body = [...events, '[DONE]'].map((event) => `data: ${event}\n\n`).join('');
  return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
}

/** The environment of an OpenCode with a scratch home, the scripted model and further `config`. */
export function opencodeEnv(baseURL: string, config: object) {
  const model = { name: 'Scripted', tool_call: true, limit: { context: 1_000_000, output: 10_000 } };
  const settings = {
    provider: {
      mock: { npm: '@ai-sdk/openai-compatible', options: { baseURL, apiKey: 'none' }, models: { scripted: model } },
    },
    enabled_providers: ['mock'],
    model: 'mock/scripted',
    small_model: 'mock/scripted',
    autoupdate: false,
    share: 'disabled',
    snapshot: false,
    lsp: false,
    formatter: false,
    ...config,
  };
  const home = folder({ '.config/opencode/opencode.json': JSON.stringify(settings) });
  // OpenCode installs its plugin package here at start, and stalls if it cannot.
  const installed = npmPackages('@opencode-ai/plugin@1.19.3');
  const configFolder = join(home, '.config/opencode');
  for (const name of ['package.json', 'package-lock.json']) cpSync(join(installed, name), join(configFolder, name));
  symlinkSync(join(installed, 'node_modules'), join(configFolder, 'node_modules'));
  mkdirSync(join(home, '.cache'));
  const inherited = Object.entries(gitEnv).filter(([name]) => !/^(XDG_|OPENCODE_|PWD$)/.test(name));
  return {
    ...Object.fromEntries(inherited),
    HOME: home,
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  };
}

/** Runs a program to its end without blocking this process, where the model lives. */
export async function runBeside(cwd: string, command: string[], env: object) {
  const child = Bun.spawn(command, { cwd, env, stdin: 'ignore', stdout: 'pipe', stderr: 'pipe', timeout: 240_000 });
  const [stdout, stderr, status] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { stdout, stderr, status };
}

/** `opencode serve` in `cwd`, with a client for its HTTP API. */
export async function serveOpencode(cwd: string, env: object, generation: 1 | 2 = 1) {
  const command = [opencodeBinary(generation), 'serve', '--hostname', '127.0.0.1', '--port', '0'];
  const server = Bun.spawn(command, { cwd, env, stdin: 'ignore', stdout: 'pipe', stderr: 'inherit' });
  let printed = '';
  let url: string | undefined;
  for await (const bytes of server.stdout.values({ preventCancel: true })) {
    printed += Buffer.from(bytes).toString();
    url = printed.match(/(http:\/\/127\.0\.0\.1:\d+)\s/)?.[1];
    if (url) break;
  }
  if (!url) throw new Error(`opencode serve ended before it listened: ${printed}`);

  async function post(path: string, body: object = {}) {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body), timeout: false });
    if (!response.ok) throw new Error(`POST ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  return {
    url,
    post,
    newSession: async (): Promise<string> => (await post('/session')).id,
    /** Resolves when the turn has ended. */
    prompt: (session: string, text: string, more = {}) =>
      post(`/session/${session}/message`, { parts: [{ type: 'text', text }], ...more }),
    async [Symbol.asyncDispose]() {
      server.kill();
      await server.exited;
    },
  };
}
