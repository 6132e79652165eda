/** What the SDK's workflows and loops note on their events, in a few words. A graph's events have no such notes. */

import type { RunEvent } from '@/lib/domain/log/events';
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';

export interface FlowWords {
  title: string;
  facts: (string | undefined)[];
  /** The result, to be told like any other. */
  value?: Json;
  /** It opens a group of steps. */
  group?: true;
  failed?: true;
}

function entered(node: string, note: Json): FlowWords | undefined {
  const text = (key: string): string | undefined => member(note, key)?.text;
  switch (stringOf(member(note, 'kind'))) {
    case 'phase':
      return { title: `Phase: ${node}`, facts: [], group: true };
    case 'script':
      return { title: 'Script written by a model', facts: [stringOf(member(note, 'digest'))], group: true };
    case 'task': {
      const [most, retry] = [text('max_cycles'), text('retry')];
      const title = `${node}, cycle ${text('cycle')}${most ? ` of ${most}` : ''}`;
      return { title, facts: [retry && `retry ${retry}`], value: member(note, 'input'), group: true };
    }
    default:
      return undefined;
  }
}

function ended(name: string, note: Json): FlowWords {
  const error = member(note, 'error', 'message');
  if (error) return { title: name, facts: [plainText(error)], failed: true };
  const stopped = stringOf(member(note, 'terminated') ?? member(note, 'canceled'));
  const next = itemsOf(member(note, 'jumps')).map((jump) => stringOf(member(jump, 'task')));
  return {
    title: `${name} done`,
    facts: [
      member(note, 'replaced') && 'result replaced by a person',
      stopped !== undefined ? `ends the loop: ${stopped}` : undefined,
      next.length > 0 ? `next: ${next.join(', ')}` : undefined,
    ],
    value: member(note, 'output'),
  };
}

export function flowWords(event: RunEvent): FlowWords | undefined {
  switch (event.kind) {
    case 'NodeEntered':
      return event.payload.drydock && entered(event.payload.node, event.payload.drydock);
    case 'NodeExited':
      return event.payload.drydock && ended(event.payload.node, event.payload.drydock);
    case 'MapFannedOut': {
      const count = itemsOf(event.payload.items).length;
      return event.payload.drydock && { title: count === 1 ? '1 branch' : `${count} parallel branches`, facts: [] };
    }
    case 'MapIterationStarted':
      return event.payload.drydock && { title: `Branch ${event.payload.index + 1} started`, facts: [] };
    case 'MapIterationJoined':
      return event.payload.drydock && ended(`Branch ${event.payload.index + 1}`, event.payload.drydock);
    default:
      return undefined;
  }
}
