// ONNX Runtime's official builds report usage to Microsoft unless this is set when they start.
// A worker thread's `process.env` is only a copy, so the main thread must import this before it starts one.
process.env.ORT_DISABLE_TELEMETRY ??= '1';

export {};
