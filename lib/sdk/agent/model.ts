/** The Anthropic Messages API, as the agent file's `[llm]` table sets it up. The key goes to that API and nowhere else. */
import Anthropic from '@anthropic-ai/sdk';
import { messageOf } from '@/lib/sdk/errors';
import { type AgentFile, badAgent } from './agent-file';

export type ModelRequest = Anthropic.MessageCreateParamsNonStreaming;
export type Model = (request: ModelRequest, signal: AbortSignal) => Promise<Anthropic.Message>;

export function keyVariable({ llm }: AgentFile): string {
  return llm.api_key_env ?? 'ANTHROPIC_API_KEY';
}

export function connectModel(file: AgentFile): Model {
  const { base_url, base_url_env, api_key_kind, max_retries, timeout_seconds = 600 } = file.llm;
  const baseURL = (base_url_env && process.env[base_url_env]) || base_url;
  const key = process.env[keyVariable(file)]?.trim() || null;
  // A model at another address, such as a local one, may need no key.
  if (!key && !baseURL) throw badAgent(file, `llm.api_key_env: the variable ${keyVariable(file)} holds no API key`);
  const oauth = api_key_kind === 'oauth';
  const client = new Anthropic({
    baseURL: baseURL ?? 'https://api.anthropic.com',
    apiKey: oauth ? null : (key ?? 'none'),
    authToken: oauth ? (key ?? 'none') : null,
    defaultHeaders: oauth ? { 'anthropic-beta': 'oauth-2025-04-20' } : undefined,
    maxRetries: max_retries,
    timeout: Math.ceil(timeout_seconds * 1000),
  });
  return (request, signal) =>
    client.messages.create(request, { signal }).catch((error) => {
      const message = `The model call failed: ${messageOf(error)}`;
      throw new Error(key ? message.replaceAll(key, '[the API key]') : message);
    });
}
