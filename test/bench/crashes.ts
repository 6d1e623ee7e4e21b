// Kills `index`, `train` and `remove` at random moments, and lets their writes fail as on a full disk, by a
// limit on the size of files. Exits 1 on any fault.
import { createRandom } from '../../core/random.js';
import { COMMANDS, CrashTrials } from './crash-trials.js';
import { chosen, printReport, readArguments } from './support.js';

const { flags } = readArguments('npm run bench:crashes -- [flags]', {
  commands: [COMMANDS.join(','), 'The commands, which take turns.'],
  kills: [200, 'SIGKILLs in all. One that comes too late is not counted.'],
  'full-disks': [16, 'Runs in which a write fails, in all.'],
  documents: [24, 'Documents in the index, from 5.'],
  steps: [6, 'Training steps.'],
  seed: [0, 'Seeds the moments and the limits.'],
});
const commands = chosen(flags.commands, COMMANDS);
const trials = await CrashTrials.create(flags);
const random = createRandom(flags.seed);
const results = [];

async function interrupt(cause, count, draw) {
  const tallies = commands.map((command) => ({
    cause,
    command,
    runs: 0,
    nothing: 0,
    part: 0,
    all: 0,
    faults: 0,
  }));
  for (let turn = 0, attempts = 0; turn < count && attempts < 20 * count; attempts++) {
    const tally = tallies[turn % tallies.length];
    const { moment, trial } = draw(tally.command);
    try {
      const { interrupted, left } = await trial;
      if (!interrupted) continue;
      tally[left]++;
    } catch (error) {
      console.error(`Fault in ${tally.command}, ${moment}: ${error.message}`);
      tally.faults++;
      process.exitCode = 1;
    }
    tally.runs++;
    if (++turn % 20 === 0) console.error(`${cause}: ${turn} of ${count}`);
  }
  results.push(...tallies.filter(({ runs }) => runs > 0));
}

await interrupt('SIGKILL', flags.kills, (command) => {
  const [share, by] = [random(), random() < 0.5 ? 'time' : 'writes'] as const;
  return { moment: `killed at ${share.toFixed(4)} of its ${by}`, trial: trials.kill(command, share, by) };
});
await interrupt('full disk', flags['full-disks'], (command) => {
  // `remove` writes little, so only a low limit stops it.
  const blocks = Math.floor((command === 'remove' ? 32 : 1024) ** random()) - 1;
  return { moment: `with files limited to ${blocks} blocks`, trial: trials.fillDisk(command, blocks) };
});

const header = ['cause', 'command', 'runs', 'nothing committed', 'part committed', 'all committed', 'faults'];
printReport(header, results.map(Object.values), results, 1);
