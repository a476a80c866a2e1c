// Constructed logs, in the syntax of llama.cpp's llama-model.cpp and Ollama's ml/device.go.

#include <string>

#include "gmock/gmock.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

const char kLlamaLoad[] =
    "llama_model_loader: loaded meta data with 30 key-value pairs and 292 tensors from m.gguf\n"
    "load_tensors: offloaded 20/33 layers to GPU\n"
    "load_tensors:   CPU_Mapped model buffer size =  1900.00 MiB\n"
    "load_tensors:        CUDA0 model buffer size =  2700.00 MiB\n";

TEST(LlamaLog, CountsTheOffloadedLayers) {
  const Profile profile = ReadValid(kLlamaLoad);
  EXPECT_EQ(profile.unit, Unit::kLayers);
  EXPECT_EQ(EntryOf(profile.devices, "CUDA0", Place::kAccelerator).nodes, 20);
  EXPECT_EQ(ModelNodesOf(profile), "13 of 33");
  ExpectRobust(kLlamaLoad);
}

TEST(LlamaLog, SaysWhichLayersWentWhere) {
  const Profile profile = ReadValid(
      "load_tensors: layer   0 assigned to device CPU, is_swa = 0\n"
      "load_tensors: layer   1 assigned to device Vulkan0, is_swa = 0\n"
      "load_tensors: layer   2 assigned to device Vulkan0, is_swa = 0\n");
  EXPECT_EQ(EntryOf(profile.nodes, "layer 0").place, Place::kCpu);
  EXPECT_EQ(EntryOf(profile.nodes, "layers 1 to 2").device, "Vulkan0");
}

TEST(LlamaLog, LayersAreNotOffloadedIfAllWeightsAreOnTheHost) {
  EXPECT_EQ(ModelNodesOf(ReadValid("load_tensors: offloaded 33/33 layers to GPU\n"
                                   "load_tensors: CPU_Mapped model buffer size = 4600.00 MiB\n")),
            "33 of 33");
}

TEST(LlamaLog, ExpertsOnTheHostLeaveThePlacementInDoubt) {
  const Profile profile = ReadValid(
      "load_tensors: offloaded 33/33 layers to GPU\n"
      "load_tensors: CPU_Mapped model buffer size = 9000.00 MiB\n"
      "load_tensors: CUDA0 model buffer size = 1000.00 MiB\n");
  EXPECT_EQ(EntryOf(profile.types, "weights").place, Place::kUnknown);
}

TEST(LlamaLog, OllamasEstimateIsNoLoadAndTheLastLoadCounts) {
  const std::string weights =
      "level=INFO source=device.go:240 msg=\"model weights\" device=ROCm0 size=\"1.5 GiB\"\n";
  EXPECT_EQ(Describe(ReadValid(weights + kLlamaLoad)), Describe(ReadValid(kLlamaLoad)));
  const Profile profile =
      ReadValid(weights + kLlamaLoad +
                "level=INFO source=ggml.go:494 msg=\"offloaded 27/27 layers to GPU\"\n" + weights);
  EXPECT_EQ(EntryOf(profile.devices, "ROCm0").nodes, 27);
  EXPECT_EQ(profile.buffers.at(0).bytes, 1.5 * (1 << 30));
  EXPECT_THAT(NotesOf(profile), HasSubstr("2 loads"));
}

TEST(LlamaLog, WithoutLayersTheFlagIsNamed) {
  EXPECT_THAT(ErrorOf("llama_model_loader: loaded meta data with 30 key-value pairs\n"),
              HasSubstr("with -v"));
}

}  // namespace
}  // namespace accelstat::profiles
