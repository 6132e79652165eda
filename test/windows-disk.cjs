// Preloaded into a server and its threads. As on Windows, a handle that cannot write cannot be synced.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const real = { ...fs };
const writable = new Map();

fs.openSync = (path, flags = 'r', ...rest) => {
  const descriptor = real.openSync(path, flags, ...rest);
  const { O_WRONLY, O_RDWR } = fs.constants;
  writable.set(descriptor, typeof flags === 'number' ? (flags & (O_WRONLY | O_RDWR)) !== 0 : flags !== 'r');
  return descriptor;
};
for (const sync of ['fsyncSync', 'fdatasyncSync']) {
  fs[sync] = (descriptor) => {
    if (writable.get(descriptor) === false) throw Object.assign(new Error('EPERM'), { code: 'EPERM' });
    real[sync](descriptor);
  };
}
syncBuiltinESMExports();
