// The text of docs/reference.md: each tool's arguments and settings as tables.

/** @import { Described, DescribedTool, Schema } from './declarations.mjs' */

/**
 * @param {Schema} schema
 * @returns {string}
 */
function typeOf(schema) {
  if (schema.tsType) return schema.properties?.hostFunction ? 'function' : `\`${schema.tsType}\``;
  if (schema.const !== undefined) return `\`${schema.const}\``;
  if (schema.enum) return schema.enum.map((/** @type {string} */ value) => `\`${value}\``).join(', ');
  if (schema.oneOf) return schema.oneOf.map(typeOf).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items)}`;
  return [schema.type ?? 'any'].flat().join(' or ');
}

/** @param {string} text */
const cell = (text) => text.replaceAll('\n', ' ').replaceAll('|', '\\|');

/**
 * @param {string} heading
 * @param {Schema} schema
 * @returns {string[]}
 */
function table(heading, schema) {
  const rows = Object.entries(schema.properties).map(([name, field]) => {
    const required = schema.required?.includes(name) ? ' (required)' : '';
    return `| \`${name}\`${required} | ${cell(typeOf(field))} | ${cell(field.description ?? '')} |`;
  });
  return rows.length > 0 ? [[`| ${heading} | Type | Meaning |`, '|---|---|---|', ...rows].join('\n')] : [];
}

/** @param {DescribedTool} described */
function section({ tool, function: name, settingsSchema }) {
  const where = name ? `In JavaScript: \`${name}\`.` : 'Served over MCP.';
  return [
    `## ${tool.name}`,
    tool.description,
    `${where} Effect: ${tool.effect}.`,
    ...table('Argument', tool.inputSchema),
    ...(name ? table('Host setting', settingsSchema) : []),
  ];
}

/** @param {Described} described */
export function reference({ tools, output }) {
  const paragraphs = [
    '<!-- Generated from the tool definitions in src/ by `npm run generate`. Do not edit. -->',
    '# Reference',
    'Arguments come first in a call, and a model may write them. Host settings go in the second argument, beside `cwd`, `env`, ' +
      '`signal` and `onProgress`. [index.d.ts](../index.d.ts) documents every result field.',
    ...tools.flatMap(section),
    '## Error codes',
    `${typeOf(output.ErrorCode)}.`,
  ];
  return `${paragraphs.join('\n\n')}\n`;
}
