/**
 * Packs the empty cluster that a new embedded store starts from. Making one takes PGlite 3 s and over 900 MB, so the
 * build does it and a server's first start does not.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { create } from 'tar';

const dir = mkdtempSync(join(tmpdir(), 'drydock-cluster-'));
await (await PGlite.create(dir)).close();
await create({ file: process.argv[2], cwd: dir, gzip: true, portable: true }, ['.']);
rmSync(dir, { recursive: true });
