import { buildPages, buildServer } from './stale.mjs';

await buildServer();
if (!process.argv.includes('--server')) await buildPages();
