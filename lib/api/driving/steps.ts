/**
 * `POST /api/steps` carries several requests of the SDK's, for any number of runs. Each is a line: the run, its drive token,
 * the request's name and its JSON body, with spaces between. Each line of the answer is that request's answer, or its error.
 */
export const STEP_NAMES = [
  'lease',
  'replayed',
  'events',
  'client-model-intent',
  'client-model-completion',
  'client-tool-intent',
  'client-tool-completion',
  'release',
] as const;
export type StepName = (typeof STEP_NAMES)[number];

export interface StepLine {
  run: string;
  token: string;
  name: StepName;
  body: string;
}

export const printStep = ({ run, token, name, body }: StepLine): string => `${run} ${token} ${name} ${body}`;

const START = new RegExp(`^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}) (dt_[0-9a-f]{32}) (${STEP_NAMES.join('|')}) `);

export function readStep(line: string): StepLine | undefined {
  const [start, run = '', token = '', name] = START.exec(line) ?? [];
  return start === undefined ? undefined : { run, token, name: name as StepName, body: line.slice(start.length) };
}

/** On `POST /api/step-stream`, a blank line ends each batch of steps, and each batch of answers. */
export const BATCH_END = '\n\n';
