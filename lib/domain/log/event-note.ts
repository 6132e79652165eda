/** What the server knew when it appended an event. It sits beside the envelope, and holds no payload. */
import type { Effect } from './events';

/** `answer` is a model's reply that asks for no tool. */
export type Outcome = 'ok' | 'answer' | 'failed';

export interface EventNote {
  /** The attempt that wrote the event. */
  attempt?: number;
  /** Who wrote it, when no attempt did. */
  by?: 'operator' | 'server';
  /** Beside `by: 'operator'`: an operator's declaration let the provider's record settle it, and no person did. */
  byProvider?: true;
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
  /** On an invoke's first model call: a digest of what the application passed to the invoke, if the SDK saw that. */
  invoke?: string;
  /** Why the write was given no go-ahead when it was recorded. */
  hold?: Hold;
  /** The intent whose result this call was given instead of running. */
  copyOf?: number;
  /** The run that `copyOf` is in, when that is another. */
  copyRun?: string;
  /** Drydock's SDK made the call, and so can be told to try it once more. */
  sdk?: {
    /** A digest of the model's id for it. */
    callId?: string;
    /** Equal for the calls that one reply listed together. */
    listed?: string;
  };
  /** The earlier try whose key this one runs under. */
  retryOf?: number;
  /** An earlier, equal write that this one makes again under a new key. */
  repeats?: number;
  /** The run that `repeats` is in, when that is another. */
  repeatsRun?: string;
  turn?: number;
  /** The step whose result the attempt had last received. */
  prev?: number;
  /** A digest of the prompt's messages, when they were recorded. */
  prompt?: string;
  /** It is stored so that a later prompt can share those messages. */
  sharable?: true;
  /** Set on the first step of a later path. */
  path?: PathStart;

  // On a completion.
  /** The intent that it completes. */
  closes?: number;
  outcome?: Outcome;
  at?: number;
  /** The call failed without effect, and the SDK is to make it again at its next position. */
  retry?: true;
  /** The log says that the write failed, but nothing shows that it did not happen. */
  doubt?: true;
  /** It closes a held write that was never sent, as a person decided. */
  unsent?: 'same' | 'released' | 'refused';
  /** With `same`: the position of the write that it is the same as, if that is in this run. */
  sameAs?: number;
  /** A digest of a model's reply, when its prompt was recorded. */
  reply?: string;
}

export type PathKind =
  | 'diverged'
  | 'setup_changed'
  | 'resumed'
  | 'repeated'
  | 'next_turn'
  | 'new_question'
  | 'new_turn'
  | 'after_unfinished';

export interface PathStart {
  /** The recorded position that the attempt declined. Its parent step is two before. */
  at: number;
  kind: PathKind;
  /** The conversation's turn that it belongs to. The first path is turn 1. */
  turn: number;
  /** The start of the path that it asks again or differs from, when that is not the first. */
  of?: number;
  /** A retried turn diverged here, and this is where the retry began. It names that path anew, and starts no other. */
  within?: number;
  /** It was worked out from an imported log, and not seen happening. */
  inferred?: true;
}

export type HoldReason =
  'other_terms' | 'unknown' | 'maybe_reworded' | 'repeat' | 'fork' | 'paused' | 'ask_first' | 'limit';

export interface Hold {
  reason: HoldReason;
  /** The write that it was held for resembling. */
  like?: { runId: string; seq: number };
}

/** Whether the event closes a call that is known to have failed. A write that is in doubt or was never sent has not. */
export const isFailure = ({ outcome, doubt, unsent }: EventNote): boolean => outcome === 'failed' && !doubt && !unsent;
