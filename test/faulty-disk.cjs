/**
 * Preloaded into a server under test, its threads included. It lists each fsync and rename in DISK_DIR/trace, and
 * fails the call named by a file there: `fsyncSync` or `writeSync`, holding the error's code.
 */
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { constants } = require('node:os');
const { join } = require('node:path');

const dir = process.env.DISK_DIR;
const real = { ...fs };
const trace = real.openSync(join(dir, 'trace'), 'a');
const paths = new Map();

function failIfAsked(call) {
  if (!real.existsSync(join(dir, call))) return;
  const code = real.readFileSync(join(dir, call), 'utf8');
  throw Object.assign(new Error(code), { code, errno: -constants.errno[code] });
}

fs.openSync = (path, ...rest) => {
  const descriptor = real.openSync(path, ...rest);
  paths.set(descriptor, path);
  return descriptor;
};
for (const sync of ['fsyncSync', 'fdatasyncSync']) {
  fs[sync] = (descriptor) => {
    failIfAsked('fsyncSync');
    real[sync](descriptor);
    real.writeSync(trace, `fsync ${paths.get(descriptor)}\n`);
  };
}
fs.writeSync = (descriptor, ...rest) => {
  if (String(paths.get(descriptor)).includes('pg_wal')) failIfAsked('writeSync');
  return real.writeSync(descriptor, ...rest);
};
fs.renameSync = (from, to) => {
  real.renameSync(from, to);
  real.writeSync(trace, `rename ${to}\n`);
};
syncBuiltinESMExports();
