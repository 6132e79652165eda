import { expect, test } from 'vitest';
import { Retrace } from './retrace';

/**
 * Each try is a path of one turn. A word is a request: `m…` to the model, and any other to a tool. After it, `=` marks a
 * copy and `!` a call that is to be made again. Gives each divergence as the two requests that differ.
 */
function partings(tries: string[], turnOf = () => 2) {
  const [retrace, words, found] = [new Retrace(), [], []];
  for (const [nth, line] of tries.entries()) {
    for (const [at, word] of line.split(' ').entries()) {
      const [digest, turn] = [word.replace(/[=!]/, ''), turnOf(nth)];
      const request = { call: word.startsWith('m') ? 'model' : 'write', digest };
      const parting = at > 0 ? retrace.partingAt(request, turn) : undefined;
      if (parting) found.push(`${words[parting.at]} ${digest}`);
      const path = at === 0 ? { at: 1, turn: 2, kind: nth === 0 ? 'next_turn' : 'repeated' } : parting;
      const marks = { copyOf: word.endsWith('=') ? 0 : undefined, retry: word.endsWith('!') || undefined };
      retrace.add({ ...request, ...marks, seq: words.push(digest) - 1, turn, path });
    }
  }
  return found;
}

test.each([
  ['goes on past a crash', ['m1 pay42', 'm1= pay42= m2'], []],
  ['asks a fresh model again', ['m1 look m2 pay42', 'm1 look m3 pay42'], []],
  ['needs no second try of a call', ['m1 look! look m2', 'm1= look= m2='], []],
  ['needs a second try of a call', ['m1 look pay42', 'm1 look! look pay42'], []],
  ['calls something else', ['m1 pay42 m2', 'm1 pay21 m3'], ['pay42 pay21']],
  ['sends another prompt after copies', ['m1 look m2 pay42', 'm1= look= m3 pay21'], ['m2 m3']],
  ['follows one that stopped short', ['m1 look pay42', 'm1=', 'm1= look= pay21'], ['pay42 pay21']],
  ['repeats one that diverged', ['m1 pay42 m2', 'm1= pay21', 'm1= pay21= m3'], ['pay42 pay21']],
])('a retry that %s', (_, tries, expected) => expect(partings(tries)).toEqual(expected));

test('the same request as another turn is free to differ', () => {
  expect(partings(['m1 pay42', 'm1 pay21'], (nth) => 2 + nth)).toEqual([]);
});
