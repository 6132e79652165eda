/** `drydock` in a checkout: builds what the command needs, then runs it in this process. */
import './end-with-npm.mjs';
import { buildPages, buildServer } from './stale.mjs';

await buildServer();
if (['serve', 'demo'].includes(process.argv[2])) await buildPages();
await import('../dist/cli.js');
