// Runs mixed.onnx four times on ONNX Runtime's WebGPU provider: node webgpu_model.cjs MODEL PREFIX
const ort = require("onnxruntime-node");

async function main(model, prefix) {
  ort.env.logLevel = "verbose";
  const session = await ort.InferenceSession.create(model, {
    executionProviders: ["webgpu"],
    graphOptimizationLevel: "disabled",
    logSeverityLevel: 0,
    enableProfiling: true,
    profileFilePrefix: prefix,
  });
  const x = new ort.Tensor("float32", new Float32Array(64 * 128).fill(1), [64, 128]);
  for (let run = 0; run < 4; run++) await session.run({ x });
  session.endProfiling();
  await session.release();
}

main(...process.argv.slice(2));
