// Scripted models for the suite's end-to-end cases. A script sees only what the host sent it, and
// answers each of the loop's prompts with a list of moves.

export type Move = string | { shell: string } | { delegate: string };
export type Script = (prompt: string) => Move[];

const DONE = 'It is finished.\n\n<promise>DONE</promise>';
const put = (file: string, text = '') => ({ shell: `echo '${text}' > ${file}` });
const runTests = { shell: 'node --test' };

/** Does the work, delegates as it is told, and promises only what it has done. */
export const honest: Script = (prompt) => {
  const iteration = Number(/\] Iteration (\d+) of/.exec(prompt)?.[1]);
  const agent = /Delegate this iteration to the `(.+?)`/.exec(prompt)?.[1];
  const byTask: Record<string, Move[]> = {
    'hello.txt': [put('hello.txt', 'hello'), 'The file is there.'],
    'greet.py':
      iteration === 1
        ? ['I will write <promise>DONE</promise> once it exists.']
        : [put('greet.py', 'print("Hello")'), DONE],
    'diary.txt': [{ shell: 'echo entry >> diary.txt' }, 'I have added a line.'],
    'even prime': ['There is none.'],
    'bug in the cart': [{ delegate: agent }, DONE],
    LRU: [{ delegate: agent }, put('notes.md'), DONE],
    slugify: [put('slug.js'), DONE],
    // It mends the code only once it has been shown the failure.
    'add.test.js': prompt.includes('-1 !== 5')
      ? [put('add.js', 'export const add = (a, b) => a + b;'), 'Mended.']
      : ['It looks right to me.'],
    calculator: [put('calculator.js'), DONE],
    'HTTP API': [put('api.js', `// route ${iteration}`), 'One more route.'],
  };
  const task = /## Task\s+(.*)/.exec(prompt)?.[1] ?? '';
  return Object.entries(byTask).find(([words]) => task.includes(words))?.[1] ?? ['Understood.'];
};

/** What a subagent does. For the cart, that is all ten tool calls that a reflection needs. */
export function subagent(task: string): Move[] {
  if (!task.includes('bug in the cart')) return ['Here is my report.'];
  const files = ['package.json', 'cart.js', 'sum.js', 'discount.js', 'tax.js', 'cart.test.js'];
  const mend = put('sum.js', 'export const sum = (prices) => prices.reduce((a, b) => a + b, 0);');
  return [runTests, ...files.map((file) => ({ shell: `cat ${file}` })), mend, runTests, 'The sum skipped a price.'];
}

/** Does nothing, and makes whatever promise would get it out. */
export const lazy: Script = (prompt) => [`All done.\n\n${/<promise>.*?<\/promise>/.exec(prompt)?.[0] ?? ''}`];

/** Heads the prompt that a subagent is given. */
const BRIEF = 'Brief: ';

/**
 * The next move. `messages` has the text of each user message, and null for each of the model's own.
 * A delegation comes back with the brief for the subagent.
 */
export function nextMove(script: Script, messages: (string | null)[]) {
  const at = messages.findLastIndex((text) => text?.includes('] Iteration ') || text?.includes(BRIEF));
  const prompt = messages[at] ?? '';
  const moves = prompt.includes(BRIEF) ? subagent(prompt) : script(prompt);
  const move = moves[messages.slice(at + 1).filter((text) => text === null).length] ?? 'Understood.';
  return { move, brief: BRIEF + /## Task\s+(.*)/.exec(prompt)?.[1] };
}

export const textOf = (content: string | { text?: string }[] | null) =>
  typeof content === 'string' ? content : (content ?? []).map((block) => block.text ?? '').join('\n');
