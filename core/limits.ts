/** Input past these limits is refused with `LIMIT_EXCEEDED`. */
export const LIMITS = Object.freeze({
  documentCharacters: 20_000_000,
  idCharacters: 2_000,
  queryCharacters: 10_000,
  k: 10_000,
});
