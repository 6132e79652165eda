/** Work on one key runs in the order asked for, and never overlaps. A key costs nothing once its work is done. */
export class OneAtATime {
  private readonly last = new Map<string, Promise<unknown>>();

  isBusy(key: string): boolean {
    return this.last.has(key);
  }

  run<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const turn = this.last.get(key)?.then(work, work) ?? work();
    const leave = (): void => void (this.last.get(key) === turn && this.last.delete(key));
    this.last.set(key, turn);
    turn.then(leave, leave);
    return turn;
  }
}
