/** The points where a run stops for a person or a timer, and how it goes on from them. */

import { resumeSchema, type Wait } from '@/lib/domain/cases/resume-input';
import { answerByOf, type EventOf, isTimedOut } from '@/lib/domain/log/events';
import { badRequest } from '@/lib/domain/refusal';
import { sameValue } from '@/lib/json/canonical';
import { toJson } from '@/lib/json/print';
import { compileSchema } from '@/lib/json/schema';
import { type Json, member } from '@/lib/json/value';
import type { Recorder } from './recorder';

/** Unwinds the loop. It is an outcome, not a failure. */
export class Parked extends Error {
  constructor(readonly at: Wait | EventOf<'SleepStarted'>) {
    super('The run is parked.');
  }
}

/** The time for an answer, which a question gives as `answer_by`, has passed. */
export class Unanswered extends Error {}

/** An answer belongs to one question: its text, and its schema. A budget's figures may differ from attempt to attempt. */
function asksTheSame(recorded: object, asked: object): boolean {
  const question = (payload: object): Json => {
    const fields = toJson(payload);
    return toJson([member(fields, 'reason'), member(fields, 'input_schema')]);
  };
  return sameValue(question(recorded), question(asked));
}

export class Waits {
  /** `answer` is for the wait that the log ends at, and no other. */
  constructor(
    private readonly run: Recorder,
    private answer: Json | undefined,
  ) {}

  /** Records the wait, and gives its answer if it has one. */
  async ask<Kind extends Wait['kind']>(kind: Kind, payload: object): Promise<Json> {
    const same = (recorded: object): boolean => asksTheSame(recorded, payload);
    const wait = { kind, payload: await this.run.event(kind, () => payload, same) } as Wait;
    const resumed = await this.run.event('Resumed', () => {
      const input = this.answer;
      this.answer = undefined;
      const answerBy = wait.kind === 'Suspended' ? answerByOf(wait.payload) : undefined;
      if (!input && answerBy !== undefined && answerBy <= Date.now())
        return { input: null, drydock: { timed_out: true } };
      if (!input) throw new Parked(wait);
      const problems = compileSchema(resumeSchema(wait))(input);
      if (problems.length > 0) throw badRequest('The input is not one that the run accepts', problems);
      return { input };
    });
    if (isTimedOut(resumed)) throw new Unanswered('Nobody answered in time.');
    return resumed.input;
  }

  /** `pause` may wait out what is left of it. Otherwise the run parks. */
  async sleepUntil(wake_at: string, pause?: (ms: number) => Promise<void>): Promise<void> {
    const payload = await this.run.event('SleepStarted', () => ({ wake_at }));
    const left = (): number => Date.parse(payload.wake_at) - Date.now();
    if (!this.run.tape.next && left() > 0) await pause?.(left());
    await this.run.event('SleepCompleted', () => {
      if (left() > 0) throw new Parked({ kind: 'SleepStarted', payload });
      return {};
    });
  }
}
