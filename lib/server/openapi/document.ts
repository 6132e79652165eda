/** The OpenAPI 3.1 document. A test holds its routes and permissions to the server's, and real answers to its schemas. */
import { z } from 'zod';
import type { Route } from '@/lib/api/route';
import { BY_TAG } from '@/lib/api/routes';
import { progress } from '@/lib/api/vocabulary';
import { may, ROLES } from '@/lib/domain/access/roles';
import { STATUS_OF } from '@/lib/domain/refusal';
import { paramsOf } from '@/lib/server/platform/http/serve';
import { version } from '@/package.json';
import { type Components, capital, createComponents, inlineSchema } from './schemas';

const DESCRIPTION = `\`/v1\` is Salvor's client-driven protocol. Its payloads are JSON values, whose numbers may not fit a double, \
and its other numbers must be written as integers. On \`/api\` a payload is JSON text inside a string, and a time is Unix milliseconds.`;

const refusal = z.object({ code: z.enum([...Object.keys(STATUS_OF), 'internal']), message: z.string() });
const problems = z.array(z.object({ path: z.string(), message: z.string() })).optional();
const errorBody = z.object({ error: refusal.extend({ details: z.looseObject({ problems }).optional() }) });

function parametersOf(path: string, { query, lease }: Route): object[] {
  const token = z.string().describe('The drive token of the run’s lease.');
  const places = {
    path: paramsOf(path),
    query: query ?? z.object(),
    header: z.object(lease && { 'X-Drive-Token': lease === 'required' ? token : token.optional() }),
  };
  return Object.entries(places).flatMap(([place, fields]) => {
    const { properties = {}, required = [] } = inlineSchema(fields);
    return Object.entries(properties).map(([name, schema]) => ({
      name,
      in: place,
      required: required.includes(name),
      schema,
    }));
  });
}

function contentOf({ refer }: Components, given: Route['answer'], name: string): object {
  const types = [given ?? []]
    .flat()
    .map((one) => (typeof one === 'string' ? [one, {}] : ['application/json', { schema: refer(one, name) }]));
  return Object.fromEntries(types);
}

function successOf(components: Components, { answer, result }: Route, id: string): object {
  if (!result) return { description: 'Done.', content: answer && contentOf(components, answer, `${id}Answer`) };
  const line = z.union([z.object({ progress }), z.object({ result }), z.object({ error: refusal })]);
  return {
    description: 'The schema is of each line. The last is a result or an error.',
    content: { 'application/x-ndjson': { schema: components.refer(line, `${id}Line`) } },
  };
}

function describe(components: Components, method: string, path: string, operation: Route): object {
  const { summary, needs, body, optionalBody, answer, result, statuses = [answer || result ? 200 : 204] } = operation;
  const id = method + path.replaceAll(':', '/by/').split(/\W+/).map(capital).join('');
  const roles = needs === 'nothing' ? undefined : ROLES.filter((role) => may(role, needs));
  return {
    operationId: id,
    summary,
    description: roles ? `Needs the ${roles.join(' or ')} role.` : 'Needs no credential.',
    security: roles ? [{ token: [] }, { session: [] }] : [],
    'x-permission': roles && needs,
    'x-roles': roles,
    parameters: parametersOf(path, operation),
    requestBody: body && { required: !optionalBody, content: contentOf(components, body, `${id}Body`) },
    responses: {
      ...Object.fromEntries(statuses.map((status) => [status, successOf(components, operation, id)])),
      default: { $ref: '#/components/responses/Refusal' },
    },
  };
}

/** As JSON text. */
export function openApiDocument(serverUrl: string): string {
  const components = createComponents();
  const paths: Record<string, object> = {};
  for (const [tag, operations] of Object.entries(BY_TAG)) {
    for (const [route, operation] of Object.entries(operations)) {
      const [verb = '', path = ''] = route.split(' ');
      const [method, template] = [verb.toLowerCase(), path.replace(/:(\w+)/g, '{$1}')];
      paths[template] = {
        ...paths[template],
        [method]: { tags: [tag], ...describe(components, method, path, operation) },
      };
    }
  }
  const Refusal = {
    description: 'A refusal or a failure. `x-statuses` gives each code’s status, and `internal` is 500.',
    'x-statuses': STATUS_OF,
    content: contentOf(components, errorBody, 'errorBody'),
  };
  const securitySchemes = {
    token: { type: 'http', scheme: 'bearer' },
    session: {
      type: 'apiKey',
      in: 'header',
      name: 'Cookie',
      description: 'The cookie that signing in sets. Its name differs by store.',
    },
  };
  const document = {
    openapi: '3.1.0',
    info: { title: 'Drydock', version, description: DESCRIPTION },
    servers: [{ url: serverUrl }],
    tags: Object.keys(BY_TAG).map((name) => ({ name })),
    paths,
    components: { securitySchemes, responses: { Refusal }, schemas: components.schemas() },
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
