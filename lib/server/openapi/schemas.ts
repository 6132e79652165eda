/** The contracts as JSON Schema. Each is read as its sender writes it, so an answer may gain fields and still conform. */
import { z } from 'zod';
import * as access from '@/lib/api/access/access';
import * as alerts from '@/lib/api/alerts/alert-answers';
import * as audit from '@/lib/api/audit/audit-answers';
import * as auditRequests from '@/lib/api/audit/audit-requests';
import * as batches from '@/lib/api/batches/batches';
import * as cases from '@/lib/api/cases/case-answers';
import * as caseRequests from '@/lib/api/cases/case-requests';
import * as sdk from '@/lib/api/driving/sdk';
import * as v1 from '@/lib/api/driving/v1';
import * as v1Answers from '@/lib/api/driving/v1-answers';
import { payloadSchema as payload } from '@/lib/api/payload';
import * as comparisons from '@/lib/api/runs/comparisons';
import * as graph from '@/lib/api/runs/graph-answers';
import * as inspect from '@/lib/api/runs/inspect';
import * as runs from '@/lib/api/runs/runs';
import * as timeline from '@/lib/api/runs/timeline';
import { runId } from '@/lib/domain/log/event-schema';
import { edge, graphRow, graphStep } from '@/lib/domain/runs/graph/shapes';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

const CONTRACTS = [
  access,
  alerts,
  audit,
  auditRequests,
  batches,
  cases,
  caseRequests,
  comparisons,
  { edge, graphRow, graphStep, ...graph },
  inspect,
  { payload },
  runs,
  sdk,
  timeline,
  v1,
  v1Answers,
];
const RUN_ID_PATTERN = z.toJSONSchema(runId, { io: 'input' }).pattern;

const OPTIONS = {
  io: 'input',
  // A recorded value, which may be any JSON.
  unrepresentable: 'any',
  override({ jsonSchema }: { jsonSchema: JsonSchema }): void {
    // JSON Schema cannot say that this pattern ignores case.
    if (jsonSchema.pattern === RUN_ID_PATTERN) jsonSchema.format = 'uuid';
    if (jsonSchema.format) delete jsonSchema.pattern;
  },
} as const;

export const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
const uri = (id: string): string => `#/components/schemas/${id}`;

export const inlineSchema = (schema: z.ZodType): JsonSchema => z.toJSONSchema(schema, OPTIONS);

export interface Components {
  /** `name` is used unless the contracts export the schema under one. */
  refer(schema: z.ZodType, name: string): JsonSchema;
  schemas(): Record<string, JsonSchema>;
}

export function createComponents(): Components {
  const registry = z.registry<{ id: string }>();
  const idOf = new Map<z.ZodType, string>();

  function refer(schema: z.ZodType, name: string): JsonSchema {
    const id = idOf.get(schema) ?? capital(name);
    if (!idOf.has(schema)) {
      if ([...idOf.values()].includes(id)) throw new Error(`two contracts are named ${id}`);
      idOf.set(schema, id);
      registry.add(schema, { id });
    }
    return { $ref: uri(id) };
  }

  for (const [name, schema] of CONTRACTS.flatMap((module) => Object.entries(module))) {
    if (schema instanceof z.ZodObject && !/(Query|Params|Filter|Extra)$/.test(name)) refer(schema, name);
  }

  return {
    refer,
    schemas() {
      const { schemas } = z.toJSONSchema(registry, { ...OPTIONS, uri });
      return Object.fromEntries(Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema]));
    },
  };
}
