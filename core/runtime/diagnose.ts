import type { DeviceName } from '../contracts/engine.js';
import { messageOf } from '../errors.js';
import { Device, DEVICES } from './device.js';

export type DeviceReport = { device: Exclude<DeviceName, 'auto'> } & (
  | {
      works: true;
      /** Billions of float32 operations a second in matrix products. */
      gigaflops: number;
      note?: string;
    }
  | { works: false; problem: string }
);

export interface Diagnosis {
  /** What `auto` trains on. */
  auto: Exclude<DeviceName, 'auto'>;
  devices: DeviceReport[];
}

async function noteOn(device: Exclude<DeviceName, 'auto'>): Promise<string | undefined> {
  if (device === 'tensorflow' && !(await import('./tensorflow.js')).tensorflowUsesGpu()) {
    return 'It found no GPU, and runs on the CPU. Its build needs CUDA 11 and cuDNN 8.';
  }
  if (device !== 'webgpu') return undefined;
  const { openGpu } = await import('./open-workspace.js');
  return openGpu(device, 1, true).then(
    (workspace) => workspace.close().then(() => undefined),
    () => 'Its adapter is software, which runs on the CPU.',
  );
}

async function tryDevice(device: Device): Promise<DeviceReport> {
  const { gigaflopsOf } = await import('./speed.js');
  try {
    const gigaflops = await gigaflopsOf(await device.workspace());
    const note = await noteOn(device.name);
    return { device: device.name, works: true, gigaflops, ...(note && { note }) };
  } catch (error) {
    return { device: device.name, works: false, problem: messageOf(error) };
  }
}

/** Tries each device in turn, and reports its speed, or why it does not work and what to install. */
export async function diagnose({ threads }: { threads?: number } = {}): Promise<Diagnosis> {
  const devices: DeviceReport[] = [];
  for (const name of DEVICES) devices.push(await tryDevice(new Device(name, threads)));
  return { auto: (await new Device('auto', threads).forLongWork()).name, devices };
}
