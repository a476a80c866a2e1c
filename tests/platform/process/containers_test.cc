#include "platform/process/cgroup.h"
#include "tests/support/captures.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::StartsWith;

constexpr char kUid[] = "0a1b2c3d-1111-2222-3333-444455556666";
constexpr char kSystemdUid[] = "0a1b2c3d_1111_2222_3333_444455556666";
constexpr char kId[] = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

TEST(Cgroup, CapturesGiveTheirIds) {
  NEEDS_CAPTURES();
  const std::string first_uid = "2c48913c-b29f-11e7-9350-020968147796";
  const std::string second_uid = "a2830d0d-b0f0-4ff0-81b5-0ee4e299cf80";
  const std::string first = "9bca8d63d5fa610783847915bcff0ecac1273e5b4bed3f6fa1b07350e0135961";
  const std::string second = "09bc3d7ade839efec32b6bec4ec79d099027a668ddba043083ec21d3c3b8f1e6";
  const std::vector<std::array<std::string, 3>> cases = {
      {"drm/cgroup/v1-cgroupfs", first, first_uid},
      {"drm/cgroup/v1-systemd-crio", second, second_uid},
      {"drm/cgroup/v2-namespaced-crio", second, ""},
      {"drm/cgroup/not-in-pod", "", ""},
      {"host/cgroup-v1-k8s-cgroupfs", first, first_uid},
      {"host/cgroup-v1-crio-systemd", second, second_uid},
      {"host/cgroup-v1-kind-nested", second, second_uid},
      {"host/cgroup-v2-crio-namespaced", second, ""},
      {"host/cgroup-hybrid-containerd", "1d3d308a7d48", "7a96c459-d529-44ae-9f99-90d3798d6426"},
      {"host/cgroup-v1-docker", "b29faf21b7ef", ""},
      {"host/cgroup-v2-docker", "1c8fa019edd4", ""},
      {"host/cgroup-v2-outside-namespace", "", ""},
      {"host/cgroup-hybrid-service", "", ""}};
  for (const auto& [file, id, uid] : cases) {
    const ContainerId found = ParseCgroup(Capture(file + ".txt"));
    EXPECT_THAT(found.id, StartsWith(id)) << file;
    EXPECT_EQ(found.id.size(), id.empty() ? 0 : 64) << file;
    EXPECT_EQ(found.pod_uid, uid) << file;
  }
}

TEST(Cgroup, FormsWithoutACapture) {
  const std::string id = kId;
  const std::string hash(32, 'a');
  const std::vector<std::array<std::string, 3>> cases = {
      {absl::StrCat("/kubepods/pod", kUid, "/", id), id, kUid},
      {absl::StrCat("/system.slice/containerd.service/kubepods-besteffort-pod", kSystemdUid,
                    ".slice:cri-containerd:", id),
       id, kUid},
      {absl::StrCat("/kubepods.slice/kubepods-pod", hash, ".slice/crio-", id, ".scope/container"),
       id, hash},
      {absl::StrCat("/kubepods.slice/kubepods-pod", kSystemdUid, ".slice/crio-conmon-", id,
                    ".scope"),
       "", kUid},
      {"/machine.slice/libpod-" + id + ".scope", id, ""},
      {"/docker/" + id + "0", "", ""},
      {"/", "", ""}};
  for (const auto& [path, container, uid] : cases) {
    EXPECT_EQ(ParseCgroup("0::" + path + "\n").id, container) << path;
    EXPECT_EQ(ParseCgroup("0::" + path + "\n").pod_uid, uid) << path;
  }
}

class Containers : public Rig {
 protected:
  Containers() {
    SetProcess(100, "app");
    SetDescriptor(100, 5, I915Client(1, 900));
    os.Set("/proc/100/cgroup", absl::StrCat("0::/kubepods/pod", kUid, "/", kId));
  }

  void AddLog(const std::string& stem) { os.links["/var/log/containers/" + stem + ".log"] = "x"; }

  std::string Labels() {
    const ProcessLabels& labels = Sample().processes.at(0).labels;
    return labels.kubernetes_namespace + "/" + labels.pod + "/" + labels.container;
  }
};

TEST_F(Containers, PodIsNamedFromItsLogLink) {
  AddLog("other_ml_main-" + std::string(64, 'f'));
  AddLog(absl::StrCat("llm-0_ml_model-server-", kId));
  EXPECT_EQ(Labels(), "ml/llm-0/model-server");
}

TEST_F(Containers, LinkThatWasCutStillMatches) {
  const std::string pod(220, 'p');
  AddLog(absl::StrCat(pod, "_ml_main-", kId).substr(0, 251));
  EXPECT_EQ(Labels(), "ml/" + pod + "/main");
}

TEST_F(Containers, PodFolderNamesTheContainerOnlyIfItIsTheOnlyOne) {
  os.Set(absl::StrCat("/var/log/pods/ml_llm-0_", kUid, "/main/0.log"), "");
  EXPECT_EQ(Labels(), "ml/llm-0/main");
  os.Set(absl::StrCat("/var/log/pods/ml_llm-0_", kUid, "/sidecar/0.log"), "");
  Sample(absl::Seconds(30));
  EXPECT_EQ(Labels(), "ml/llm-0/0123456789ab");
}

TEST_F(Containers, NameThatTurnsUpLateMakesNoJump) {
  const std::string series =
      "process_busy_seconds_total{device='gpu0',engine='render',process='app',";
  for (int second = 0; second < 40; ++second) {
    if (second == 30) AddLog(absl::StrCat("llm-0_ml_main-", kId));
    SetDescriptor(100, 5, I915Client(1, 900 + second));
    Sample();
  }
  const double named = Value(series + "namespace='ml',pod='llm-0',container='main'}");
  EXPECT_THAT(named, ::testing::AllOf(::testing::Ge(8), ::testing::Le(10)));
  EXPECT_EQ(Value(series + "container='0123456789ab'}"), 39 - named);
}

TEST_F(Containers, DockerContainerHasItsNameOrElseItsShortId) {
  os.Set("/proc/100/cgroup", absl::StrCat("0::/system.slice/docker-", kId, ".scope"));
  os.Set("/etc/docker/daemon.json", R"({"data-root": "/data"})");
  const std::string config = absl::StrCat("/data/containers/", kId, "/config.v2.json");
  os.Deny(config);
  EXPECT_EQ(Labels(), "//0123456789ab");
  EXPECT_THAT(Doctor("container names"), StartsWith("denied"));
  os.faults.clear();
  os.Set(config, R"({"MountPoints":{"/m":{"Name":"volume"}},"Name":"/frigate"})");
  Sample(absl::Seconds(2));
  EXPECT_EQ(Labels(), "//frigate");
}

TEST_F(Containers, WatchFindsAPodThatHoldsNoDevice) {
  options.watch = *WatchList::Parse("namespace:m*");
  os.Remove("/proc/100/fd/5");
  AddLog(absl::StrCat("llm-0_ml_main-", kId));
  EXPECT_EQ(Labels(), "ml/llm-0/main");
  EXPECT_EQ(snapshot.processes.size(), 1);
}

TEST_F(Containers, FailureEndsSoonAfterItsContainer) {
  os.Deny("/var/log/containers");
  Sample();
  EXPECT_THAT(Doctor("container names"), StartsWith("denied"));
  os.faults.clear();
  EndProcess(100);
  SetProcess(200, "app");
  SetDescriptor(200, 5, I915Client(2, 900));
  os.Set("/proc/200/cgroup", absl::StrCat("0::/kubepods/pod", kUid, "/", std::string(64, 'f')));
  AddLog("llm-0_ml_main-" + std::string(64, 'f'));
  Sample(absl::Seconds(40));
  EXPECT_THAT(Doctor("container names"), StartsWith("working"));
}

}  // namespace
}  // namespace accelstat
