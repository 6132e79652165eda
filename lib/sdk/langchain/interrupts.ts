/** LangGraph's interrupts as one question for the inbox, and a person's answer as the value that resumes them. */
import type { RunnableConfig } from '@langchain/core/runnables';
import type { BaseCheckpointSaver } from '@langchain/langgraph';
import { approvalQuestion, approvalsIn, type CallToApprove, type Question } from '@/lib/sdk/thread/approvals';
import { digestOfMessages } from '@/lib/sdk/thread/model-call';

export interface Interrupt {
  id?: string;
  value?: unknown;
}

/** What `humanInTheLoopMiddleware` interrupts with: for all of a reply's calls at once, or for each. */
type Review = { actionRequests?: { name: string; args: unknown }[]; type?: string; name: string; args: unknown };

function callsIn({ value }: Interrupt): CallToApprove[] {
  const review: Review = Object(value);
  const listed = review.type === 'tool_approval' ? [review] : review.actionRequests;
  return Array.isArray(listed) ? listed.map(({ name, args }) => ({ name, input: args })) : [];
}

const isApproval = (interrupt: Interrupt): boolean => callsIn(interrupt).length > 0;

/** Approvals are asked for together. Any other interrupt is a question of its own. */
const askedOf = (pending: readonly Interrupt[]): Interrupt[] =>
  pending.some(isApproval) ? pending.filter(isApproval) : pending.slice(0, 1);

/** An answer is given only to the very interrupts that it was asked about. */
export const digestOfAsked = (pending: readonly Interrupt[]): string =>
  digestOfMessages(askedOf(pending).map(({ id, value }) => [id, value]));

/** LangGraph hands each node the checkpointer under this name. */
export const checkpointerIn = ({ configurable }: RunnableConfig): BaseCheckpointSaver | undefined =>
  configurable?.__pregel_checkpointer;

export async function pendingAt(
  checkpointer: BaseCheckpointSaver,
  thread_id: string,
  checkpoint_id?: string,
): Promise<{ checkpoint: string; interrupts: Interrupt[] } | undefined> {
  const saved = await checkpointer.getTuple({ configurable: { thread_id, checkpoint_id } });
  const writes = saved?.pendingWrites ?? [];
  // A task's interrupt stays among the writes after it has been resumed, and has ended or failed.
  const ended = writes.flatMap(([task, channel]) => (/^__(interrupt|resume)__$/.test(channel) ? [] : task));
  const interrupts = writes.flatMap(([task, channel, value]) =>
    channel === '__interrupt__' && !ended.includes(task) ? value : [],
  );
  return saved && { checkpoint: saved.checkpoint.id, interrupts: interrupts as Interrupt[] };
}

export async function questionOf(checkpointer: BaseCheckpointSaver, thread: string): Promise<Question | undefined> {
  const { checkpoint, interrupts = [] } = (await pendingAt(checkpointer, thread)) ?? {};
  const asked = askedOf(interrupts);
  const [first] = asked;
  if (!first) return undefined;
  const place = { checkpoint, asked: digestOfAsked(interrupts) };
  if (isApproval(first)) return approvalQuestion(asked.flatMap(callsIn), place);
  const reason = typeof first.value === 'string' ? first.value : JSON.stringify(first.value ?? null, null, 2);
  return { reason, input_schema: {}, drydock: place };
}

/** By each interrupt's id. */
export function resumeOf(pending: readonly Interrupt[], answer: unknown): Record<string, unknown> {
  const asked = askedOf(pending);
  const approvals = approvalsIn(answer, asked.flatMap(callsIn).length);
  const resumes = asked.map((interrupt) => {
    const decisions = approvals
      .splice(0, callsIn(interrupt).length)
      .map(({ approved, message }) => (approved ? { type: 'approve' } : { type: 'reject', message }));
    const review = (interrupt.value as Review | undefined)?.type === 'tool_approval' ? decisions[0] : { decisions };
    return [interrupt.id, decisions.length > 0 ? review : answer];
  });
  return Object.fromEntries(resumes);
}
