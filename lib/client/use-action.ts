/**
 * Something permanent that a person asks for. Its fate is always on screen: beside its button for as long as that is there,
 * and otherwise in the bar at the foot of the window, since the answer often changes the page and takes the button away.
 */
import {
  type MutationState,
  type UseMutationOptions,
  type UseMutationResult,
  useMutation,
  useMutationState,
} from '@tanstack/react-query';
import { useEffect, useLayoutEffect, useState, useSyncExternalStore } from 'react';
import type { ApiError } from './request';

export interface ActionWords<Answer, Body> {
  /** What it is about, for when the page no longer shows that. */
  about: string;
  /** What is true once the server has taken it. */
  done(answer: Answer, body: Body): string;
}

/** An action is known by when it was sent. */
export type ActionState = Pick<MutationState<unknown, ApiError>, 'status' | 'error' | 'submittedAt'>;

const ACTIONS = ['action'];
const SLOW_MS = 3000;

export function useAction<Answer, Body = void>(
  words: ActionWords<Answer, Body>,
  options: UseMutationOptions<Answer, ApiError, Body>,
): UseMutationResult<Answer, ApiError, Body> {
  return useMutation({ ...options, mutationKey: ACTIONS, meta: { words } });
}

export function useLastAction(): (ActionState & { about: string; done?: string }) | undefined {
  return useMutationState({
    filters: { mutationKey: ACTIONS },
    select({ state: { status, error, submittedAt, data, variables }, meta }) {
      const { about, done } = (meta as { words: ActionWords<unknown, unknown> }).words;
      return {
        status,
        error: error as ApiError | null,
        submittedAt,
        about,
        done: status === 'success' ? done(data, variables) : undefined,
      };
    },
  }).at(-1);
}

/** Whether it has gone unanswered for long enough to say so. */
export function useIsSlow({ status, submittedAt }: ActionState): boolean {
  const [slow, setSlow] = useState<number>();
  useEffect(() => {
    if (status !== 'pending') return;
    const timer = setTimeout(() => setSlow(submittedAt), submittedAt + SLOW_MS - Date.now());
    return () => clearTimeout(timer);
  }, [status, submittedAt]);
  return status === 'pending' && slow === submittedAt;
}

const shownInPlace = new Set<number>();
const listeners = new Set<() => void>();

function mark(submittedAt: number, shown: boolean): void {
  if (shown) shownInPlace.add(submittedAt);
  else shownInPlace.delete(submittedAt);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Keeps the bar from repeating what its caller shows. A complaint about what was typed leaves with its form. */
export function useShowInPlace({ submittedAt, error }: ActionState): void {
  const leavesWithForm = error?.code === 'bad_request' || error?.code === 'offline';
  useLayoutEffect(() => {
    mark(submittedAt, true);
    return () => mark(submittedAt, leavesWithForm);
  }, [submittedAt, leavesWithForm]);
}

export function useIsShownInPlace({ submittedAt }: ActionState): boolean {
  return useSyncExternalStore(
    subscribe,
    () => shownInPlace.has(submittedAt),
    () => false,
  );
}
