/** The one error shape of `/v1` and `/api`, and the status of each refusal. */
import type { Problem, RefusalCode } from '@/lib/domain/refusal';

export interface ErrorBody {
  error: {
    code: RefusalCode | 'internal';
    message: string;
    details?: { problems?: Problem[] } & Record<string, unknown>;
  };
}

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
} as const satisfies Record<RefusalCode, number>;
