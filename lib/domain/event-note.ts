/** What the server knew when it appended an event. It sits beside the envelope, and holds no payload. */
import type { Branch } from './branches';
import type { Effect } from './events';

/** `answer` is a model's reply that asks for no tool. */
export type Outcome = 'ok' | 'answer' | 'failed';

export interface EventNote {
  /** The attempt that wrote the event. */
  attempt?: number;
  /** Who wrote it, when no attempt did. */
  by?: 'operator' | 'server';
  /** Its content is gone, so its envelope no longer matches its hash. */
  erased?: true;

  /** How other runs find the event: a digest of a write's subject or provider id, or the id of a fork's origin. */
  ref?: string;

  // On an intent.
  call?: 'model' | Effect;
  /** Equal for equal requests: of the request hash, or of the tool and its input. */
  digest?: string;
  /** The declaration that the call was made under. */
  toolVersion?: string;
  /** A digest of the key, when it comes from declared fields. */
  claim?: string;
  /** The intent whose result this call was given instead of running. */
  copyOf?: number;
  /** The run that `copyOf` is in, when that is another. */
  copyRun?: string;
  /** Drydock's SDK made the call, and so can be told to try it once more. It may give a digest of the call's id. */
  sdk?: { callId?: string };
  /** The failed write whose key this one runs under. */
  retryOf?: number;
  /** An earlier, equal write that this one makes again under a new key. */
  repeats?: number;
  turn?: number;
  /** The step whose result the attempt had last received. */
  prev?: number;
  /** A digest of the prompt's messages, when they were recorded. */
  prompt?: string;
  /** Set on the first step of a branch. */
  branch?: Branch;

  // On a completion.
  /** The intent that it completes. */
  closes?: number;
  outcome?: Outcome;
  at?: number;
  /** The call failed without effect, and the SDK is to make it again at its next position. */
  retry?: true;
  /** A digest of a model's reply, when its prompt was recorded. */
  reply?: string;
}
