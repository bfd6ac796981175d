// The public surface as lines of text, one for each thing that a user can rely on.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { parsers } from 'prettier/plugins/typescript';
import { cli, folder, root } from '../support/index.ts';
import { connectMcp } from '../support/mcp.ts';

type Node = Record<string, any>;

/** Ends the line of something that a caller has to give. */
export const REQUIRED = ' is required';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

export async function entryPoints() {
  const lines = Object.keys(manifest.bin).map((name) => `bin ${name}`);
  for (const path of Object.keys(manifest.exports).filter((name) => !name.endsWith('.json'))) {
    const entry = manifest.name + path.slice(1);
    const loaded = { import: await import(entry), require: createRequire(import.meta.url)(entry) };
    for (const [way, exports] of Object.entries(loaded)) {
      lines.push(...Object.keys(exports).map((name) => `${way} ${entry} ${name}`));
    }
  }
  return lines;
}

/** Each exported name of a declaration file, with its fields and the members of its unions. */
export async function declarations(file: string) {
  const text = readFileSync(join(root, file), 'utf8');
  const program: Node = await parsers.typescript.parse(text, { filepath: file });
  const spelling = ({ range }: Node) => text.slice(...range).replaceAll(/\s+/g, ' ');

  function ofFields(path: string, fields: Node[], isInput: boolean): string[] {
    return fields.flatMap((field) => {
      const name = `${path}.${field.key ? spelling(field.key) : '*'}`;
      const presence = field.optional || !field.key ? [] : [name + (isInput ? REQUIRED : ' is always there')];
      return [name, ...presence, ...ofType(name, field.typeAnnotation?.typeAnnotation, isInput)];
    });
  }

  function ofType(path: string, type: Node | undefined, isInput: boolean): string[] {
    if (!type) return [];
    if (type.types) return type.types.flatMap((member) => ofType(path, member, isInput));
    if (type.members) return ofFields(path, type.members, isInput);
    if (type.elementType) return ofType(`${path}[]`, type.elementType, isInput);
    return [`${path}: ${spelling(type)}`];
  }

  const statements = program.body.filter((statement) => statement.type === 'ExportNamedDeclaration');
  const named = statements.map((statement) => statement.declaration).filter((declared) => declared?.id);
  // What a caller writes: the arguments, the options, and every type that those name.
  const inputs = new Set<Node>(named.filter(({ id }) => /(Args|Settings|Options|Policy)$/.test(id.name)));
  for (const input of inputs) {
    const words = new Set(
      spelling(input)
        .replaceAll(/\/\*.*?\*\//g, '')
        .match(/\w+/g),
    );
    for (const declared of named) {
      if (words.has(declared.id.name) && !declared.params) inputs.add(declared);
    }
  }
  const names = statements.flatMap(({ declaration, specifiers }) =>
    declaration
      ? (declaration.declarations ?? [declaration]).map(({ id }) => id.name)
      : specifiers.map(({ exported }) => exported.name),
  );
  const parts = named.flatMap((declared) => {
    const [path, isInput] = [declared.id.name, inputs.has(declared)];
    return declared.body ? ofFields(path, declared.body.body, isInput) : ofType(path, declared.typeAnnotation, isInput);
  });
  return [...names, ...parts].map((line) => `${file} ${line}`);
}

/** A command and those below it, with their arguments, flags and listed values, from `--help`. */
export function commands(words: string[] = []): string[] {
  const { stdout } = cli(root, [...words, '--help']);
  const command = ['cli', ...words].join(' ');
  const lines = [command];
  const below = /^Commands:\n((?: .*\n)+)/m.exec(stdout)?.[1] ?? '';
  for (const [, name] of below.matchAll(/^ {2}(\S+)/gm)) {
    if (name !== 'help') lines.push(...commands([...words, name]));
  }
  for (const entry of stdout.split(/\n(?= {2}[-[<]| {6}--)/).slice(1)) {
    const head = entry.trim().split(/ {2}|\n/)[0];
    const names = head.startsWith('-') ? head.match(/(?<=^| )--?[\w-]+/g)! : [head.replaceAll(/[^\w-]/g, '')];
    const values = /\[(?:possible\s+)?values:([^\]]+)\]/.exec(entry)?.[1].match(/[^\s,]+/g) ?? [];
    lines.push(...names.map((name) => `${command} ${name}`));
    lines.push(...values.map((value) => `${command} ${names.at(-1)}: ${value}`));
    if (head.startsWith('<')) lines.push(`${command} ${names[0]}${REQUIRED}`);
  }
  return lines;
}

function ofSchema(path: string, schema: Node): string[] {
  const variants = schema.anyOf ?? schema.oneOf ?? [];
  const values = schema.enum?.map((value) => JSON.stringify(value)) ?? [schema.type ?? []].flat();
  return [
    path,
    ...values.map((value) => `${path}: ${value}`),
    ...variants.flatMap((variant) => ofSchema(path, variant)),
    ...(schema.items ? ofSchema(`${path}[]`, schema.items) : []),
    ...Object.entries<Node>(schema.properties ?? {}).flatMap(([name, field]) => ofSchema(`${path}.${name}`, field)),
    ...(schema.required ?? []).map((name) => `${path}.${name}${REQUIRED}`),
  ];
}

/** The tools that `swarm-native COMMAND` serves. */
export async function mcpTools(command: string) {
  await using server = await connectMcp(folder(), [command], { env: { PATH: process.env.PATH, HOME: folder() } });
  const { tools } = await server.client.listTools();
  return tools.flatMap((tool) => ofSchema(`${command} ${tool.name}`, tool.inputSchema));
}
