// Making the promise ends a loop. Talking about it does not.
import { describe, expect, test } from 'bun:test';
import { devLoop } from '@swarm/native';
import { assistant, calls, env, lines, looping, says, transcriptFile, user } from './support.ts';

const TAG = '<promise>DONE</promise>';

async function ends(stop: object, completion_promise = 'DONE') {
  const result = await devLoop(
    { action: 'step', session_id: 'mine', ...stop },
    { cwd: looping({ completion_promise }), env },
  );
  expect(result.decision === 'block').toBe(result.outcome !== 'promise');
  return result.outcome === 'promise';
}

describe('in the last message', () => {
  test.each([
    TAG,
    `All tests pass.\n\n${TAG}\n`,
    `All tests pass. ${TAG}`,
    `I did not touch the parser. ${TAG}`,
    `Task complete: ${TAG}`,
    `The work is finished ${TAG}`,
    `Done! ${TAG} Thanks for waiting.`,
    `Here is my promise:\n\n${TAG}`,
    `**${TAG}**`,
    `Finished.\n\n    ${TAG}`,
    `Finished.\r\n\r\n${TAG}\r\n`,
    '<promise>\n  DONE\n</promise>',
    `I was to write \`${TAG}\` at the end.\n\n${TAG}`,
    `\`\`\`sh\nnpm test\n\`\`\`\n${TAG}`,
    `A stray \` does not open a span.\n\n${TAG}`,
    `<promise>NOT YET</promise> was premature.\n${TAG}`,
    `完成しました。${TAG}`,
  ])('%j is the promise', async (message) => expect(await ends({ last_assistant_message: message })).toBe(true));

  test.each([
    'DONE',
    '<promise>done</promise>',
    '<promise>NOT DONE</promise>',
    '<promise>DONE',
    `\`${TAG}\``,
    `\`\`a \` ${TAG}\`\``,
    `\`\`\`\n${TAG}\n\`\`\``,
    `~~~xml\n${TAG}\n~~~`,
    `- Like so\n  \`\`\`\n  ${TAG}\n  \`\`\``,
    `> ${TAG}`,
    `The tag is "${TAG}".`,
    `I will output ${TAG} when the tests pass.`,
    `When everything works I'll finish with ${TAG}.`,
    `I can’t honestly claim ${TAG}`,
    `To end the loop, output ${TAG}`,
    `The loop ends on ${TAG}`,
    `${TAG} is what I print at the end.`,
    `Once it works I should reply:\n\n${TAG}\n\nIt does not work yet.`,
    `Should I write ${TAG}?`,
    `<!-- ${TAG} -->`,
  ])('%j is not', async (message) => expect(await ends({ last_assistant_message: message })).toBe(false));

  test.each(['ALL [3] * DONE?', 'a.*b', '$(id) `x` \\d', 'x < y & "z"', 'すべて完了', '42'])(
    'the promise %j is plain text',
    async (text) => {
      expect(await ends({ last_assistant_message: `<promise>${text}</promise>` }, text)).toBe(true);
      expect(await ends({ last_assistant_message: '<promise>ALL 3 x DONE! aXb</promise>' }, text)).toBe(false);
    },
  );

  test('whitespace inside the text does not count', async () => {
    expect(await ends({ last_assistant_message: '<promise> ALL\n  DONE </promise>' }, 'ALL DONE')).toBe(true);
  });

  test('megabytes of tags and backticks get an answer', async () => {
    expect(
      await ends({ last_assistant_message: `${'<promise>'.repeat(100_000)}${`say \`x\` ${TAG} or `.repeat(20_000)}` }),
    ).toBe(false);
  });
});

describe('in the transcript', () => {
  const text = (content: string) => ({ type: 'text', text: content });
  test.each([
    ['the last message', [user('Go'), says(TAG)], true],
    ['the first of several blocks', [assistant([text(TAG), text('A summary.')])], true],
    ['blocks on lines of their own', [says(TAG, 'm'), says('A summary.', 'm'), { type: 'system' }], true],
    ['a tag split over two blocks', [assistant([text('<promise>DO'), text('NE</promise>')])], true],
    ['the prompt', [user(TAG), says('Working.')], false],
    ['the prompt, with no answer yet', [user(TAG)], false],
    ['a tool result', calls('Read', { file_path: 'README.md' }, TAG), false],
    ['a tool input', calls('Write', { file_path: 'a', content: TAG }), false],
    ['thinking', [assistant([{ type: 'thinking', thinking: TAG }, text('Working.')])], false],
    ['an earlier message', [says(TAG), says('Wait, a test fails.')], false],
    ['an earlier turn', [says(TAG), user('Stop hook feedback: go on')], false],
    [
      'a message that went on to a tool',
      [says(TAG, 'm'), assistant([{ type: 'tool_use', id: 't', name: 'Bash', input: {} }], 'm')],
      false,
    ],
    [
      "a subagent's message",
      [says('Working.'), { ...says(TAG), isSidechain: true }, { ...says(TAG), parent_tool_use_id: 't' }],
      false,
    ],
  ])('in %s', async (_, entries, expected) =>
    expect(await ends({ transcript_path: transcriptFile(entries) })).toBe(expected),
  );

  test("the hook's message wins over a transcript that lags behind", async () => {
    expect(await ends({ transcript_path: transcriptFile([says('Working.')]), last_assistant_message: TAG })).toBe(true);
    expect(await ends({ transcript_path: transcriptFile([says(TAG)]), last_assistant_message: 'A test fails.' })).toBe(
      false,
    );
  });

  test("the hook's message may be only the last block", async () => {
    const transcript_path = transcriptFile([says(TAG, 'm'), says('A summary.', 'm')]);
    expect(await ends({ transcript_path, last_assistant_message: 'A summary.' })).toBe(true);
  });

  test.each([
    ['missing', () => '/no/such/transcript.jsonl'],
    ['empty', () => transcriptFile('')],
    ['a folder', () => looping()],
    ['binary', () => transcriptFile(new Uint8Array(999).map((_, n) => n % 7))],
    [
      'half-written',
      () => transcriptFile(`${lines([says(TAG)])}{"type":"assistant","message":{"content":[{"type":"te`),
    ],
  ])('a transcript that is %s never ends a loop', async (_, path) => {
    expect(await ends({ transcript_path: path() })).toBe(false);
    expect(await ends({ transcript_path: path(), last_assistant_message: TAG })).toBe(true);
  });
});

test('an agent that only mentioned the promise is told so', async () => {
  const result = await devLoop(
    { action: 'step', session_id: 'mine', last_assistant_message: `\`${TAG}\`` },
    { cwd: looping(), env },
  );
  expect(result.reason).toContain('only mentioned the promise');
  expect(await ends({ last_assistant_message: result.reason })).toBe(false);
});
