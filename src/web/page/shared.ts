import { useLayoutEffect, useState } from "preact/hooks";

export interface Shared<Value> {
  get(): Value;
  set(value: Value): void;
  /** A hook, which draws its component again when the value changes. */
  use(): Value;
}

/** A value that belongs to the page rather than to one component. */
export function shared<Value>(initial: Value): Shared<Value> {
  let value = initial;
  const readers = new Set<(value: Value) => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const read of readers) read(next);
    },
    use() {
      const [, read] = useState(value);
      useLayoutEffect(() => {
        readers.add(read);
        read(value);
        return () => void readers.delete(read);
      }, []);
      return value;
    },
  };
}
