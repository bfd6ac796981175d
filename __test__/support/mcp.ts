// The official MCP client, connected to one of our servers.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { cliPath, gitEnv } from './index.ts';

export async function connectMcp(cwd: string, args = ['mcp'], { capabilities = {}, env = gitEnv } = {}) {
  const client = new Client({ name: 'tests', version: '1' }, { capabilities });
  await client.connect(new StdioClientTransport({ command: 'node', args: [cliPath, ...args], cwd, env }));
  return {
    client,
    /** Calls a tool, and parses its answer. */
    async call(name: string, toolArgs: object = {}, options = {}) {
      const { content } = await client.callTool({ name, arguments: toolArgs }, undefined, {
        timeout: 280_000,
        ...options,
      });
      return JSON.parse(content[0].text);
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
