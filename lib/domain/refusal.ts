/** An expected "no". Clients branch on `code`; `lib/api/errors.ts` gives each code its HTTP status. */
export type RefusalCode =
  | 'bad_request'
  | 'unauthorized'
  | 'missing_drive_token'
  | 'forbidden'
  | 'invalid_drive_token'
  | 'client_completion_refused'
  | 'not_found'
  | 'unknown_run'
  | 'unknown_tool'
  | 'unknown_agent'
  | 'unknown_graph'
  | 'request_timeout'
  | 'lease_held'
  | 'run_exists'
  | 'divergence'
  | 'wrong_state'
  | 'stale'
  | 'client_driven_run'
  | 'needs_reconciliation'
  | 'still_sleeping'
  | 'not_a_graph_run'
  | 'invalid_fork_node'
  | 'origin_needs_reconciliation'
  | 'write_replay_hazard'
  | 'approval_required'
  | 'payload_too_large'
  | 'unsupported_event_kind'
  | 'too_many_requests'
  | 'model_executor_unavailable'
  | 'tool_registry_unavailable';

/** What is wrong with one field of a request or form. `path` reads like `$.lines[2].sku`. */
export interface Problem {
  path: string;
  message: string;
}

export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: RefusalCode,
    message: string,
    readonly details?: { problems?: Problem[] } & Record<string, unknown>,
  ) {
    super(message);
  }
}

/** By name, because Next loads this module more than once and `instanceof` fails across the copies. */
export function isRefusal(error: unknown): error is Refusal {
  return error instanceof Error && error.name === 'Refusal';
}

/** `seconds` is also sent as `Retry-After`. */
export function tooMany(message: string, seconds = 1): Refusal {
  return new Refusal('too_many_requests', message, { retry_after_seconds: seconds });
}

const MOST_PROBLEMS = 100;

export function badRequest(subject: string, problems: Problem[]): Refusal {
  const listed = problems.slice(0, 5).map(({ path, message }) => `${path} ${message}`);
  return new Refusal('bad_request', `${subject}: ${listed.join('; ')}`, { problems: problems.slice(0, MOST_PROBLEMS) });
}
