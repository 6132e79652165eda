import { installTestPrograms } from './test-programs.mjs';

installTestPrograms();
await import('./build.mjs');
