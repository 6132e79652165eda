/**
 * Invokes an application again when a person has resolved its run.
 *
 *   WEBHOOK_SECRET=whsec_... node examples/resume-on-resolve/receiver.mjs COMMAND [ARGS]
 *
 * COMMAND runs with THREAD_ID in its environment, and must send that thread the request that was interrupted.
 */
import { spawn } from 'node:child_process';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

const [command, ...args] = process.argv.slice(2);
const { WEBHOOK_SECRET, PORT = '8090' } = process.env;
if (!command || !WEBHOOK_SECRET) {
  console.error('Set WEBHOOK_SECRET, and name the command that invokes a thread.');
  process.exit(2);
}

const webhook = new Webhook(WEBHOOK_SECRET);
/** An alert can arrive twice, under one id. */
const seen = new Set();

/** @param {string} threadId @returns {void} */
function invoke(threadId) {
  spawn(command, args, { env: { ...process.env, THREAD_ID: threadId }, stdio: 'inherit' }).on('error', console.error);
}

createServer(async (request, response) => {
  try {
    const { type, data } = webhook.verify(await text(request), request.headers);
    const id = request.headers['webhook-id'];
    if (type === 'run.resolved' && data.thread_id && !seen.has(id)) {
      seen.add(id);
      invoke(data.thread_id);
    }
    // Answered now, because an agent can take longer than Drydock waits.
    response.writeHead(202).end();
  } catch (error) {
    response.writeHead(400).end(error.message);
  }
}).listen(Number(PORT), '127.0.0.1', () => console.log(`Waiting for alerts on http://127.0.0.1:${PORT}`));
