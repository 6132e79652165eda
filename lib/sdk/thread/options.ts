/** What an application tells any adapter about its threads. */
import type { Effect } from '@/lib/domain/log/events';
import type { Declaration } from '@/lib/sdk/calls';
import type { Client } from '@/lib/sdk/client';
import type { DrydockError } from '@/lib/sdk/errors';

export interface ForkPoint {
  at: number;
  thread: string;
  run: string;
}

export interface ThreadOptions {
  /** By default, from `DRYDOCK_URL` and `DRYDOCK_TOKEN`. */
  client?: Client;
  /** The agent's name, in the console and for workers. By default, the name that its framework has for it. */
  name?: string;
  /** Recorded when a thread starts. The run list filters by them. */
  labels?: Record<string, string>;
  /** Records each model request whole. Otherwise only its hash and the user's question are kept. */
  recordPrompts?: boolean;
  /** The effect of each tool that the operator has not declared. */
  tools?: Record<string, Effect | Declaration>;
  /** The agent's reply while its thread waits for a person. Without it, the invoke throws. */
  whileParked?: string | ((stop: DrydockError) => string);
  /** Called when an invoke leaves the thread's first path, as every later turn does. */
  onFork?: (fork: ForkPoint) => void;
}

export function declarationIn({ tools = {} }: ThreadOptions, tool: string): Declaration | undefined {
  const declared = Object.hasOwn(tools, tool) ? tools[tool] : undefined;
  return typeof declared === 'string' ? { effect: declared } : declared;
}
