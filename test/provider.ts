/** A payment provider on a local port, which remembers refunds by their key and can be told to misbehave. */
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';

export const PROVIDER_KEY = 'read-key-for-tests';

export async function startProvider() {
  const http = createServer((request, response) => {
    const key = new URL(request.url, 'http://provider').searchParams.get('reference');
    provider.asked.push(key);
    if (request.headers.authorization !== `Bearer ${PROVIDER_KEY}`) return response.writeHead(401).end();
    const answer = provider.answers.get(key);
    if (answer) return answer(response);
    response.end(
      JSON.stringify({ data: provider.refunds.filter(({ reference }) => reference === key), has_more: false }),
    );
  }).unref();
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const provider = {
    url: `http://127.0.0.1:${(http.address() as { port: number }).port}`,
    refunds: [] as Record<string, unknown>[],
    /** The key of each lookup so far. */
    asked: [] as string[],
    /** By key, what it does in place of answering truly. */
    answers: new Map<string, (response: ServerResponse) => unknown>(),
    pay(reference: string, { order, cents }, more = {}) {
      provider.refunds.push({
        id: `re_${provider.refunds.length + 1}`,
        reference,
        amount: cents,
        metadata: { order },
        status: 'succeeded',
        ...more,
      });
    },
    /** To follow a declaration of `test/payments.ts`. The server needs `PROVIDER_KEY` in its environment. */
    lookup: (more = '') => `
[lookup]
url = "${provider.url}/refunds?reference={idempotency_key}"
headers = { Authorization = "Bearer \${PROVIDER_KEY}" }
records = "data"
output = { receipt = "id", cents = "amount", order = "metadata.order", status = "status" }
done_when = { status = ["succeeded"] }
failed_when = { status = ["failed"] }
${more}`,
  };
  return provider;
}
