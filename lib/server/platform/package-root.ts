import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** The folder that holds `dist`, `drizzle` and `.next`, whether this code runs from source or from the bundle. */
export const PACKAGE_ROOT: string = dirname(createRequire(import.meta.url).resolve('drydock/package.json'));
