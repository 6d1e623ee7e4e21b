const LARGEST_FOR_INSERTION = 128;

/** The indices of the `count` highest values, highest first, and the earlier first among equals. */
export function topIndices(values: ArrayLike<number>, count: number): number[] {
  if (count > LARGEST_FOR_INSERTION) {
    return [...Array(values.length).keys()].sort((a, b) => values[b] - values[a]).slice(0, count);
  }
  const top: number[] = [];
  let lowest = -Infinity;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (!(value > lowest) && top.length === count) continue;
    let place = top.length;
    while (place > 0 && value > values[top[place - 1]]) place--;
    top.splice(place, 0, index);
    if (top.length > count) top.pop();
    lowest = values[top[top.length - 1]];
  }
  return top;
}
