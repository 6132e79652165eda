/**
 * npm runs a script in a shell, and passes a signal only to that shell, which dies and leaves this process running.
 * So when the shell has gone, this process takes the signal itself. Windows has no such signals, and no change of parent.
 */
const shell = process.ppid;

if (process.env.npm_lifecycle_event) {
  const watching = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(watching);
    process.kill(process.pid, 'SIGTERM');
  }, 200).unref();
}
