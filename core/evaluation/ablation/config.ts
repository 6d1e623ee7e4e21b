import type { Ranking } from '../../contracts/engine.js';
import type { SettingsInput } from '../../contracts/settings.js';
import { PdmrError } from '../../errors.js';

export interface AblationCell {
  name: string;
  /** Changes to the group's settings. */
  settings?: SettingsInput;
  /** Whether it trains on the labelled queries. Its group decides otherwise, and then the config. */
  labels?: boolean;
  /** Published R@1 figures to show beside it, in percent, by data set. */
  published?: Record<string, number>;
}

export interface AblationGroup {
  name: string;
  /** Changes to the base. */
  settings?: SettingsInput;
  labels?: boolean;
  /** Each is compared with the first. */
  cells: AblationCell[];
}

export interface AblationConfig {
  title?: string;
  base?: SettingsInput;
  /** False by default. */
  labels?: boolean;
  /** The model alone by default. */
  rankings?: Ranking[];
  groups: AblationGroup[];
}

const hasUniqueNames = (items: { name: string }[]): boolean =>
  new Set(items.map(({ name }) => name)).size === items.length;

/** Checks the grid's shape. Its settings are checked when they are resolved. */
export async function checkAblationConfig(config: unknown): Promise<AblationConfig> {
  const { z } = await import('zod');
  const name = z.string().min(1);
  const settings = z.record(z.string(), z.unknown()).optional();
  const labels = z.boolean().optional();
  const published = z.record(name, z.number().min(0).max(100)).optional();
  const cells = z.array(z.strictObject({ name, settings, labels, published })).min(1);
  const group = z.strictObject({
    name,
    settings,
    labels,
    cells: cells.refine(hasUniqueNames, 'Two cells share a name'),
  });
  const { data, error } = z
    .strictObject({
      title: name.optional(),
      base: settings,
      labels,
      rankings: z
        .array(z.enum(['model', 'guides', 'both']))
        .min(1)
        .optional(),
      groups: z.array(group).min(1).refine(hasUniqueNames, 'Two groups share a name'),
    })
    .safeParse(config);
  if (data) return data;
  const [{ path, message }] = error.issues;
  throw new PdmrError(
    'BAD_CONFIG',
    `The ablation config is wrong at ${path.join('.') || 'its top'}: ${message}. Correct it.`,
  );
}
