// `swarm-native mcp` through the official client.
import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { symbols } from '@swarm/native';
import { HANGING_PROJECT, hangingTest, isRunning, until } from './support/hanging.ts';
import { folder, repository, write } from './support/index.ts';
import { connectMcp } from './support/mcp.ts';

test('the main tools are listed with their schemas and annotations', async () => {
  await using server = await connectMcp(folder());
  const tools = Object.fromEntries((await server.client.listTools()).tools.map((tool) => [tool.name, tool]));
  for (const name of ['symbols', 'chunk', 'search'])
    expect(tools[name].annotations).toEqual({ readOnlyHint: true, destructiveHint: false });
  for (const name of ['checkpoint', 'test_runner'])
    expect(tools[name].annotations).toEqual({ readOnlyHint: false, destructiveHint: true });
  expect(tools.checkpoint.inputSchema).toMatchObject({
    required: ['action'],
    properties: { action: { enum: expect.arrayContaining(['diff']) } },
  });
  // Several model providers refuse a schema that has these.
  expect(JSON.stringify(tools)).not.toMatch(/"\$ref"|"null"|"oneOf"/);
  expect(server.client.getInstructions()).toContain('test_runner');
});

test('a call gives what the function gives, and a failure is marked', async () => {
  const cwd = folder({ 'a.py': 'def f(a): pass\n' });
  await using server = await connectMcp(cwd);
  expect(await server.call('symbols', { file: 'a.py' })).toEqual(await symbols({ file: 'a.py' }, { cwd }));
  expect(await server.client.callTool({ name: 'symbols', arguments: { file: 'b.py' } })).toMatchObject({
    isError: true,
  });
  await expect(server.call('no_such_tool', {})).rejects.toThrow('no tool named');
});

test('a checkpoint is saved and restored', async () => {
  const cwd = repository({ 'a.txt': 'before' });
  await using server = await connectMcp(cwd);
  await server.call('checkpoint', { action: 'save', label: 'pre' });
  write(cwd, { 'a.txt': 'after' });
  await server.call('checkpoint', { action: 'restore', label: 'pre' });
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('before');
});

test('progress only rises, and a long result is shortened', async () => {
  const files = Array.from({ length: 2000 }, (_, n) => [`f${n}.ts`, `export const a${n} = 1`]);
  await using server = await connectMcp(folder(Object.fromEntries(files)));
  const heard = [];
  const result = await server.call(
    'symbols',
    { workspace: true },
    { onprogress: ({ progress }) => heard.push(progress) },
  );
  expect(heard.length).toBeGreaterThan(0);
  expect(heard).toEqual([...new Set(heard)].toSorted((a, b) => a - b));
  expect(result).toMatchObject({
    totalSymbols: 2000,
    truncated: true,
    omitted: { files: `${2000 - result.files.length} items` },
  });
});

test('a cancelled call ends its tests, and the server goes on', async () => {
  const cwd = folder(HANGING_PROJECT);
  await using server = await connectMcp(cwd);
  const controller = new AbortController();
  const run = server.call('test_runner', {}, { signal: controller.signal }).catch((error) => error);
  const pid = await hangingTest(cwd);
  controller.abort();
  expect(await run).toBeInstanceOf(Error);
  await until(() => !isRunning(pid));
  expect(await server.call('symbols', { file: 'hang.test.js' })).toMatchObject({ success: true });
});

test('a client that leaves in mid-call leaves no test running', async () => {
  const cwd = folder(HANGING_PROJECT);
  const server = await connectMcp(cwd);
  server.call('test_runner', {}).catch(() => {});
  const pid = await hangingTest(cwd);
  await server.client.close();
  await until(() => !isRunning(pid));
});
