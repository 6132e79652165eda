/** A stand-in for the Messages API that does the clerk's job from the conversation alone. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type Anthropic from '@anthropic-ai/sdk';

type Reply = { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: object | string };

const CATEGORIES = { Food: /lunch|dinner|coffee/i, Travel: /train|taxi|flight/i, Lodging: /hotel/i };

export function clerk(messages: Anthropic.MessageParam[]): Reply[] {
  const expenses = String(messages[0]?.content).match(/[^"$\n]+\$\d+(\.\d+)?/g) ?? [];
  const done = messages.filter(({ role }) => role === 'assistant').length;
  const id = `toolu_${done}`;
  const [note, amount] = expenses[done]?.split('$') ?? [];
  if (note) {
    const category = Object.entries(CATEGORIES).find(([, words]) => words.test(note))?.[0] ?? 'Other';
    return [
      {
        type: 'tool_use',
        id,
        name: 'add_expense',
        input: { amount: Number(amount), category, note: note.replace(/[, ]+$/, '') },
      },
    ];
  }
  if (done === expenses.length) return [{ type: 'tool_use', id, name: 'total_by_category', input: {} }];
  const [result] = (messages.at(-1)?.content ?? []) as { content: { text: string }[] }[];
  return [
    { type: 'text', text: `I added ${expenses.length} expenses. The book stands at ${result?.content[0]?.text}.` },
  ];
}

/** A block as it begins, and what is then added to it. An `input` that is a string is taken as JSON text. */
function partsOf(block: Reply): [start: object, deltas: object[]] {
  if (block.type === 'text') return [{ ...block, text: '' }, [{ type: 'text_delta', text: block.text }]];
  const text = typeof block.input === 'string' ? block.input : JSON.stringify(block.input);
  const pieces = text.match(/.{1,16}/gsu) ?? [];
  return [{ ...block, input: {} }, pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json }))];
}

/** A reply as the API streams it. */
export function streamOf({
  content,
  stop_reason,
  ...rest
}: {
  content: Reply[];
  stop_reason: string;
  usage: object;
}): string {
  const blocks = content
    .map(partsOf)
    .flatMap(([content_block, deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]);
  const events = [
    { type: 'message_start', message: { ...rest, content: [], stop_reason: null } },
    ...blocks,
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: rest.usage },
    { type: 'message_stop' },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}

export interface ScriptedModel {
  url: string;
  close(): void;
}

export async function serveModel(thinkingMs: number, script = clerk): Promise<ScriptedModel> {
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Anthropic.MessageCreateParams | undefined;
    if (!Array.isArray(body?.messages)) return void response.writeHead(400).end();
    await sleep(thinkingMs);
    const { model, messages } = body;
    const content = script(messages);
    const usage = {
      input_tokens: JSON.stringify(body).length >> 2,
      output_tokens: JSON.stringify(content).length >> 2,
    };
    const stop_reason = content.at(-1)?.type === 'tool_use' ? 'tool_use' : 'end_turn';
    const message = {
      id: `msg_${messages.length}`,
      type: 'message',
      role: 'assistant',
      model,
      content,
      stop_reason,
      stop_sequence: null,
      usage,
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(streamOf(message));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
