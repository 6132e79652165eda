import type { FieldProblem } from '@/lib/json/typed';

/** Every kind of expected "no", with its HTTP status. Clients branch on the code. */
export const STATUS_OF = {
  bad_request: 400,
  unauthorized: 401,
  missing_drive_token: 401,
  forbidden: 403,
  invalid_drive_token: 403,
  client_completion_refused: 403,
  not_found: 404,
  unknown_run: 404,
  unknown_tool: 404,
  unknown_agent: 404,
  unknown_graph: 404,
  request_timeout: 408,
  lease_held: 409,
  run_exists: 409,
  divergence: 409,
  wrong_state: 409,
  stale: 409,
  client_driven_run: 409,
  needs_reconciliation: 409,
  still_sleeping: 409,
  not_a_graph_run: 409,
  invalid_fork_node: 409,
  origin_needs_reconciliation: 409,
  write_replay_hazard: 409,
  approval_required: 409,
  payload_too_large: 413,
  unsupported_event_kind: 422,
  too_many_requests: 429,
  model_executor_unavailable: 503,
  tool_registry_unavailable: 503,
} as const;
export type RefusalCode = keyof typeof STATUS_OF;

/** What is wrong with one field of a request or form. `path` reads like `$.lines[2].sku`. */
export type Problem = FieldProblem;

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
