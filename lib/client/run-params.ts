/** What the run pages keep in their address. A value that cannot be read counts as absent. */
import { createParser, parseAsString } from 'nuqs/server';

const whole = createParser({ parse: (text) => (/^\d{1,9}$/.test(text) ? Number(text) : null), serialize: String });

/** `state` stays as typed, so that the server can say what is wrong with it. */
export const listParams = { state: parseAsString, cursor: parseAsString };
export const timelineParams = { attempt: whole, seq: whole };
export const forksParams = { branch: whole, after: whole, from: whole.withDefault(0) };
