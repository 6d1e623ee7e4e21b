const LARGEST_FOR_INSERTION = 128;

/** The indices of the `count` highest values, highest first, and the earlier first among equals. */
export function topIndices(values: ArrayLike<number>, count: number): number[] {
  if (count > LARGEST_FOR_INSERTION) {
    return [...Array(values.length).keys()].sort((a, b) => values[b] - values[a]).slice(0, count);
  }
  const top: number[] = [];
  for (let index = 0; index < values.length; index++) {
    if (top.length === count && !(values[index] > values[top[count - 1]])) continue;
    let place = top.length;
    while (place > 0 && values[index] > values[top[place - 1]]) place--;
    top.splice(place, 0, index);
    if (top.length > count) top.pop();
  }
  return top;
}
