/** Reads the bot's settings from the environment, and polls until the process ends. */
import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import type { App } from 'drydock/workflow';
import { researchBot } from './bot';
import { ScriptedChat } from './chat-model';

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function readRoles(list: string, known: string[]): Map<number, string> {
  return new Map(
    list.split(',').map((entry) => {
      const [, user, role = ''] = /^(\d+)=(.+)$/.exec(entry.trim()) ?? [];
      if (!known.includes(role))
        refuse(`TELEGRAM_ROLES must list USER_ID=ROLE, with a role of ${known.join(' or ')}. It has "${entry}".`);
      return [Number(user), role];
    }),
  );
}

/** Only the message is printed: a network error's cause holds the request's URL, and so the token. */
const report = (error: unknown): void => console.error(error instanceof Error ? error.message : String(error));

export async function serveTelegram(app: App, model: BaseChatModel = new ScriptedChat()): Promise<void> {
  const { TELEGRAM_BOT_TOKEN: token, TELEGRAM_ROLES: list, TELEGRAM_API_ROOT: apiRoot } = process.env;
  if (!token) refuse('Set TELEGRAM_BOT_TOKEN to the token that BotFather gave you.');
  const roles = list ? readRoles(list, Object.keys(app.registry.options.roles ?? {})) : new Map<number, string>();
  await researchBot({ token, apiRoot: apiRoot || undefined, app, model, roles, onError: report })
    .start({ allowed_updates: ['message'], onStart: ({ username }) => console.log(`Answering as @${username}.`) })
    .catch((error) => {
      report(error);
      process.exitCode = 1;
    });
}
