/** Stands in for the bot's model. It takes each message as a topic, and uses the best tool that it was offered. */
import { BaseChatModel, type BindToolsInput } from '@langchain/core/language_models/chat_models';
import { AIMessage, type BaseMessage } from '@langchain/core/messages';
import type { ChatResult } from '@langchain/core/outputs';

export class ScriptedChat extends BaseChatModel {
  constructor(private readonly offered: readonly string[] = []) {
    super({});
  }

  _llmType(): string {
    return 'scripted';
  }

  override bindTools(tools: BindToolsInput[]): ScriptedChat {
    return new ScriptedChat(tools.map((tool) => (tool as { name: string }).name));
  }

  #reply({ type, name, text }: BaseMessage): AIMessage {
    if (type === 'tool')
      return new AIMessage(name === 'web_search' ? `Your role allows a search, but not a brief.\n\n${text}` : text);
    const call = [
      { name: 'workflow_research', args: { topic: text } },
      { name: 'web_search', args: { query: text } },
    ].find((one) => this.offered.includes(one.name));
    return new AIMessage(
      call ? { content: '', tool_calls: [{ ...call, id: 'call_1' }] } : 'Your role allows no research.',
    );
  }

  async _generate(messages: BaseMessage[]): Promise<ChatResult> {
    const message = this.#reply(messages.at(-1) as BaseMessage);
    return { generations: [{ text: message.text, message }] };
  }
}
