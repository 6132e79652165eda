import { expect, test } from 'vitest';
import { splitLines } from './lines';

test('gives the same lines wherever the chunks are cut, and keeps back a line that has not ended', async () => {
  const text = '"a\u2028b"\r\n\n{"c":1}\n{"d';
  for (let cut = 0; cut <= text.length; cut++) {
    const lines = splitLines([text.slice(0, cut), text.slice(cut)]);
    const found = [];
    let read = await lines.next();
    for (; !read.done; read = await lines.next()) found.push(...read.value);
    expect([found, read.value]).toEqual([['"a\u2028b"', '', '{"c":1}'], '{"d']);
  }
});
