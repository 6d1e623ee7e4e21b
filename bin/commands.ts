import { Ablate } from './commands/ablate.js';
import { Analyze } from './commands/analyze.js';
import { Check } from './commands/check.js';
import { Completion } from './commands/completion.js';
import { Doctor } from './commands/doctor.js';
import { Eval } from './commands/eval.js';
import { Export } from './commands/export.js';
import { Import } from './commands/import.js';
import { Index } from './commands/index-sources.js';
import { Mcp } from './commands/mcp.js';
import { PluginsCreate } from './commands/plugins/create.js';
import { PluginsInstall } from './commands/plugins/install.js';
import { PluginsLink } from './commands/plugins/link.js';
import { PluginsList } from './commands/plugins/list.js';
import { PluginsTest } from './commands/plugins/test.js';
import { PluginsUninstall } from './commands/plugins/uninstall.js';
import { Query } from './commands/query.js';
import { Remove } from './commands/remove.js';
import { Serve } from './commands/serve.js';
import { Show } from './commands/show.js';
import { Status } from './commands/status.js';
import { Train } from './commands/train.js';

/** oclif loads all of these on every run, so they import heavy libraries only when they need them. */
export const commands = {
  index: Index,
  remove: Remove,
  train: Train,
  query: Query,
  eval: Eval,
  analyze: Analyze,
  ablate: Ablate,
  show: Show,
  status: Status,
  check: Check,
  doctor: Doctor,
  export: Export,
  import: Import,
  serve: Serve,
  mcp: Mcp,
  completion: Completion,
  'plugins:create': PluginsCreate,
  'plugins:test': PluginsTest,
  'plugins:install': PluginsInstall,
  'plugins:link': PluginsLink,
  'plugins:uninstall': PluginsUninstall,
  'plugins:list': PluginsList,
};
