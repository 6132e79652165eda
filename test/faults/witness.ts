/** What was promised, noted from the traffic as it passes and kept outside Drydock. */

export function createWitness() {
  return {
    /** Each event that a server said it had, with the part of its payload that the request gave. */
    acknowledged: [] as { run: string; seq: number; kind: string; payload: object }[],
    /** Each decision that an operator was shown a receipt for. `sent` marks one that let a held write go. */
    resolves: [] as { run: string; seq: number; requestId: string; sent: boolean }[],
    /** `TYPE RUN SEQ`, for each case that an operator saw. */
    alertsOwed: new Set<string>(),
  };
}

const PROMISED = {
  lease: ({ head }) => (head ? [[0, 'RunStarted', { input: JSON.parse(head).input }]] : []),
  events: ({ events }) => events.map(({ seq, event }) => [seq, event.kind, event.payload]),
  'client-model-intent': ({ seq, request_hash }) => [[seq, 'ModelCallRequested', { request_hash }]],
  'client-model-completion': ({ seq, response }) => [[seq + 1, 'ModelCallCompleted', { response }]],
  'client-tool-intent': ({ seq, tool, input }, answer) => {
    const { idempotency_key, settled, output } = JSON.parse(answer);
    const intent = [seq, 'ToolCallRequested', { tool, input, ...(idempotency_key && { idempotency_key }) }];
    return settled ? [intent, [seq + 1, 'ToolCallCompleted', { output }]] : [intent];
  },
  'client-tool-completion': ({ seq, output }) => [
    [seq + 1, 'ToolCallCompleted', output === undefined ? {} : { output }],
  ],
};

/** An answer counts even if it is then dropped, since the server cannot know that. */
export function noteAnswer(witness, path: string, body: string, answer: { status: number; text: string }) {
  const [, run, route] = /runs\/([0-9a-f-]{36})\/([\w-]+)$/.exec(path) ?? [];
  if (answer.status >= 300 || !PROMISED[route]) return;
  for (const [seq, kind, payload] of PROMISED[route](JSON.parse(body), answer.text))
    witness.acknowledged.push({ run, seq, kind, payload });
}
