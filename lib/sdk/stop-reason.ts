/** A reply that was stopped part of the way can hold a tool call with fields missing. Such a call is never run. */

/** In the words of Anthropic's and OpenAI's APIs. */
const REFUSALS = ['refusal', 'content_filter', 'schema_enforcement_failed'];
const OUT_OF_ROOM = ['max_tokens', 'model_context_window_exceeded', 'length'];

/** What to tell the model of a tool call that must not run, or undefined if it may. Running out of room cuts only the last. */
export function whyNotRun(stopReason: unknown, isLast: boolean): string | undefined {
  if (REFUSALS.includes(stopReason as string)) return 'This reply was stopped, so its request was not run.';
  return isLast && OUT_OF_ROOM.includes(stopReason as string)
    ? 'This request was cut off, and was not run.'
    : undefined;
}
