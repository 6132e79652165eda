/** The network between the servers and Postgres. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Postgres's word that a transaction, or the ledger's one statement, has committed. The latter answers with run ids. */
const COMMITTED = /COMMIT\0|[0-9a-f]{8}-[0-9a-f-]{27}C\0\0\0.SELECT 1\0Z\0\0\0.I/s;

export async function startWire(port: number) {
  const open = new Set<() => void>();
  let onCommit: (() => void) | undefined;
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    const cut = () => {
      open.delete(cut);
      near.destroy();
      far.destroy();
    };
    open.add(cut);
    near.on('error', cut).on('close', cut).pipe(far);
    far.on('error', cut).on('close', () => near.end());
    far.on('data', (bytes) => {
      if (!onCommit || !COMMITTED.test(bytes.toString('latin1'))) return void near.write(bytes);
      onCommit();
      onCommit = undefined;
      cut();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    for (const one of open) one();
  };
  return {
    port: server.address().port,
    cut,
    /** The next commit happens, and its server never hears so. */
    dropCommitAnswer: () => new Promise<void>((resolve) => (onCommit = resolve)),
    close: () => server.close() && cut(),
  };
}
