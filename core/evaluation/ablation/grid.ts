import type { AnyPlugin } from '../../contracts/plugin.js';
import type { Settings } from '../../contracts/settings.js';
import { PdmrError } from '../../errors.js';
import { digest } from '../../plugin-host/fingerprints.js';
import { PluginHost } from '../../plugin-host/host.js';
import { resolveSettings } from '../../settings/resolve.js';
import { teachingOf } from '../../training/planning.js';
import type { AblationConfig } from './config.js';

export interface Cell {
  group: string;
  name: string;
  settings: Settings;
  labels: boolean;
  published: Record<string, number>;
  /** The same for cells that would train and rank alike. */
  key: string;
  /** The same for cells that have the same passages. */
  segmentation: string;
}

export const cellPath = ({ group, name }: Pick<Cell, 'group' | 'name'>): string => `${group}/${name}`;

/** Every cell with its full settings, so that a mistake in the last one shows before the first one trains. */
export function resolveGrid(
  config: AblationConfig,
  plugins: AnyPlugin[],
  presets: Record<string, Settings>,
): Cell[] {
  const host = new PluginHost(plugins, () => {
    throw new TypeError('Resolving a grid applies no plugin.');
  });
  const base = resolveSettings(config.base, undefined, presets, host);
  return config.groups.flatMap((group) =>
    group.cells.map(
      ({ name, settings: changes, labels = group.labels ?? config.labels ?? false, published = {} }) => {
        try {
          const settings = resolveSettings(
            changes,
            resolveSettings(group.settings, base, presets, host),
            presets,
            host,
          );
          const pipeline = host.pipeline(settings);
          const { model, segmentation } = pipeline.fingerprints;
          const key = digest(
            model,
            teachingOf(pipeline),
            settings.decoding,
            settings.guides,
            settings.search,
            labels,
          );
          return { group: group.name, name, settings, labels, published, key, segmentation };
        } catch (error) {
          if (!(error instanceof PdmrError)) throw error;
          throw new PdmrError(
            error.code,
            `In the cell ${cellPath({ group: group.name, name })}: ${error.message}`,
            { cause: error },
          );
        }
      },
    ),
  );
}

/** Each of `only` names a group, a cell in any group, or GROUP/CELL. */
export function selectCells(cells: Cell[], only: string[] | undefined): Cell[] {
  if (!only) return cells;
  return only.flatMap((wanted) => {
    const found = cells.filter((cell) => [cell.group, cell.name, cellPath(cell)].includes(wanted));
    if (found.length > 0) return found;
    throw new PdmrError(
      'BAD_USAGE',
      `The grid has no cell or group "${wanted}". Choose from ${cells.map(cellPath).join(', ')}.`,
    );
  });
}
