import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { resolveModel } from '../../../core/model/hub/index.js';
import { ModelLibrary } from '../../../core/model/model-library.js';
import { Device } from '../../../core/runtime/device.js';

describe('a device', () => {
  it('refuses unknown names and thread counts', () => {
    expect(() => new Device('tpu')).to.throw('Use auto, cpu, cuda, webgpu, tensorflow.');
    expect(() => new Device('cpu', 0)).to.throw('from 1 to 1024');
  });

  it('looks for a GPU to embed many texts, but not for a query', async () => {
    const [auto, found] = [new Device(), new Device('cpu')];
    const events = [];
    auto.forLongWork = async () => (events.push('looked'), found);
    found.load = (graphs) => (events.push('loaded'), auto.load(graphs));
    const models = new ModelLibrary(resolveModel, auto);
    const embedder = await models.embedder('sentence-transformers/all-MiniLM-L6-v2');
    await embedder.embed(['tax']);
    expect(events).to.deep.equal([]);
    expect(await embedder.embed(Array(32).fill('tax'))).to.have.length(32);
    expect(events).to.deep.equal(['looked', 'loaded']);
    await models.close();
  });

  it('says what to install when it does not work, and prints nothing', async () => {
    const script = `
      import('${new URL('../../../core/runtime/device.ts', import.meta.url)}')
        .then(({ Device }) => new Device('cuda').workspace())
        .catch(({ code, message }) => console.log(code, message));`;
    const env = { ...process.env, CUDA_VISIBLE_DEVICES: '-1' };
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      [...process.execArgv, '-e', script],
      { env },
    );
    expect(stdout).to.match(
      /^DEVICE_UNAVAILABLE The cuda device does not work here \(.+\)\. .*CUDA.*--device cpu\.\n$/,
    );
    expect(stderr).to.equal('');
  });
});
