import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside the tree of components. Those that use it are drawn again when it is set. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => store.listen(() => setSeen(store.value)), [store]);
  return store.value;
}
