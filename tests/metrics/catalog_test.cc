#include "metrics/catalog.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gmock/gmock.h"
#include "tests/support/captures.h"

namespace accelstat {
namespace {

TEST(Catalog, DocsListExactlyItsMetrics) {
  std::vector<std::string> expected;
  for (const MetricInfo& metric : Catalog()) {
    expected.push_back(absl::StrFormat("| `%s` | %s | %s | %s |", metric.name,
                                       metric.type == MetricType::kCounter ? "counter" : "gauge",
                                       metric.labels, metric.help));
  }
  const std::string docs = SourceFile("docs/metrics.md");
  std::vector<std::string> documented;
  for (const std::string_view line : absl::StrSplit(docs, '\n')) {
    if (line.starts_with("| `accel_")) documented.emplace_back(absl::StripSuffix(line, "\r"));
  }
  EXPECT_THAT(documented, ::testing::UnorderedElementsAreArray(expected));
}

TEST(Catalog, CountersAndOnlyCountersEndInTotal) {
  for (const MetricInfo& metric : Catalog()) {
    EXPECT_EQ(metric.name.ends_with("_total"), metric.type == MetricType::kCounter) << metric.name;
  }
}

}  // namespace
}  // namespace accelstat
