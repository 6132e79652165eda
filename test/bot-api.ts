/** A stand-in for Telegram's Bot API on loopback. As there, an update is offered until a later offset confirms it. */
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export async function startBotApi() {
  const [token, me] = ['42:stand-in', { id: 42, is_bot: true, first_name: 'Research', username: 'research_bot' }];
  const changes = new EventEmitter();
  const sent = [];
  const blocked = new Set();
  let pending = [];
  let updates = 0;

  const methods = {
    getMe: () => me,
    deleteWebhook: () => true,
    async getUpdates({ offset = 0, timeout = 0 }, signal) {
      pending = pending.filter(({ update_id }) => update_id >= offset);
      if (pending.length === 0) changes.emit('idle');
      if (pending.length === 0 && timeout > 0) await once(changes, 'update', { signal });
      return pending;
    },
    sendMessage(message) {
      if (blocked.has(message.chat_id)) throw { error_code: 403, description: 'Forbidden: blocked by the user' };
      if (!message.text.trim() || message.text.length > 4096) throw { error_code: 400, description: 'Bad Request' };
      return { message_id: sent.push(message), text: message.text };
    },
  };

  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    try {
      const [, bot, method] = request.url.split('/');
      if (bot !== `bot${token}`) throw { error_code: 401, description: 'Unauthorized' };
      const result = await methods[method](await json(request).catch(() => ({})), gone.signal);
      response.end(JSON.stringify({ ok: true, result }));
    } catch ({ error_code = 500, description }) {
      response.writeHead(error_code).end(JSON.stringify({ ok: false, error_code, description }));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    token,
    apiRoot: `http://127.0.0.1:${server.address().port}`,
    blocked,
    /** A private message from a user. */
    update(id, text) {
      const from = { id, is_bot: false, first_name: 'Test' };
      const message = { message_id: ++updates, date: 1, chat: { id, type: 'private' }, from, text };
      return { update_id: 700 + updates, message };
    },
    /** Gives what the bot sent before it confirmed the update. */
    async deliver(update) {
      pending.push(update);
      changes.emit('update');
      await once(changes, 'idle');
      return sent.splice(0);
    },
    close: () => server.close().closeAllConnections(),
  };
}
