interface Keyed<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

export function getOrAdd<K, V>(map: Keyed<K, V>, key: K, make: () => NoInfer<V>): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}
