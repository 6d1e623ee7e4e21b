/** The queries, each on one line, without blank ones and repeats. */
export function distinctQueries(queries: readonly string[]): string[] {
  return [...new Set(queries.map((query) => query.replace(/\s+/g, ' ').trim()))].filter(Boolean);
}
