// Preloaded into a server. Its `Date.now()` is out by the milliseconds in the file that CLOCK_FILE names.
const { readFileSync } = require('node:fs');

const realNow = Date.now;
const read = () => Number(readFileSync(process.env.CLOCK_FILE, 'utf8'));
let offset = read();
setInterval(() => {
  offset = read();
}, 20).unref();
Date.now = () => realNow() + offset;
