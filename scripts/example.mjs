/** `npm run example -- NAME [ARGS]`: builds what is needed, then runs `examples/NAME/main.ts` in this process. */
import { buildServer, EXAMPLES } from './stale.mjs';

const [name] = process.argv.splice(2, 1);
if (!EXAMPLES.includes(name)) {
  console.error(`Name an example: ${EXAMPLES.join(', ')}.`);
  process.exit(2);
}
await buildServer();
await import(`../dist/example-${name}.js`).catch((error) => {
  // Such as a missing token or server, which a stack trace would only hide.
  console.error(error.name === 'DrydockError' ? error.message : error);
  process.exit(1);
});
