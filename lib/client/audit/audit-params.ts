/** The audit page's state, all of it in the address, so that a colleague who is sent the link sees the same. */
import { parseAsInteger, parseAsString, parseAsStringLiteral } from 'nuqs/server';

export const periodParams = { from: parseAsString, to: parseAsString, zone: parseAsString };

export const registerParams = {
  ...periodParams,
  population: parseAsInteger,
  exception: parseAsString,
  seed: parseAsString,
  size: parseAsString,
  above: parseAsString,
  offset: parseAsInteger,
};

export const actionParams = { ...periodParams, q: parseAsString, before: parseAsInteger };

export const writeParams = { ...periodParams, tool: parseAsString, before: parseAsString };

export const auditTab = parseAsStringLiteral(['register', 'writes', 'actions', 'integrity']).withDefault('register');
