/** The research app behind a Telegram bot. Each message is one run, under its sender's role. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { drydockError, drydockMiddleware } from 'drydock/langchain';
import type { App } from 'drydock/workflow';
import { Bot } from 'grammy';
import { createAgent } from 'langchain';
import { splitText } from './split-text';

export interface BotOptions {
  token: string;
  /** Telegram's own Bot API by default. */
  apiRoot?: string;
  app: App;
  model: BaseChatModel;
  /** By Telegram user id. Anyone else is refused before the model is called. */
  roles: ReadonlyMap<number, string>;
  onError: (error: unknown) => void;
}

export function researchBot({ token, apiRoot, app, model, roles, onError }: BotOptions): Bot {
  const agent = createAgent({
    name: 'research_bot',
    model,
    systemPrompt: 'Research the topic that you are given, with a workflow if you have one. Answer in plain text.',
    middleware: [drydockMiddleware({ app })],
  });
  const bot = new Bot(token, { client: { apiRoot } });

  async function answer(text: string, user: number, thread: string): Promise<string> {
    const role = roles.get(user);
    // The app would give a caller with no role its default one.
    if (role === undefined) return `You have no role here. Ask this bot's operator to add user ${user}.`;
    if (text.startsWith('/')) return `Send me a topic to research. Your role is ${role}.`;
    try {
      const { messages } = await agent.invoke(
        { messages: [{ role: 'user', content: text }] },
        { configurable: { thread_id: thread, role } },
      );
      return messages.at(-1)?.text.trim() || 'I found nothing to say.';
    } catch (error) {
      // A bot that was killed in this run holds it until its lease lapses.
      const lapse = drydockError(error)?.facts.lapsesInSeconds;
      if (lapse !== undefined) return sleep(1000 * Math.max(lapse, 1)).then(() => answer(text, user, thread));
      onError(error);
      return 'I could not finish that. Please try again later.';
    }
  }

  bot.on('message:text', async (context) => {
    const { me, chat, from, message, update } = context;
    // A redelivered update has the same thread, and is replayed. Update ids alone restart at random after an idle week.
    const thread = `telegram/${me.id}/${chat.id}/${message.message_id}/${update.update_id}`;
    // With no parse_mode, nothing that a user or a search wrote is read as markup.
    for (const part of splitText(await answer(message.text, from.id, thread)))
      await context.reply(part, { link_preview_options: { is_disabled: true } });
  });
  // grammY's own handler would stop the bot, say for a user who has blocked it.
  bot.catch(({ error }) => onError(error));
  return bot;
}
