#include "exporter/http/gzip.h"
#include "exporter/http/listen_address.h"
#include "gtest/gtest.h"

namespace accelstat {
namespace {

TEST(ListenAddress, TakesAHostAndAPort) {
  EXPECT_EQ(ParseListenAddress(":10137")->host, "");
  EXPECT_EQ(ParseListenAddress("[::1]:80")->host, "[::1]");
  EXPECT_EQ(ParseListenAddress("[10.0.0.1]:80")->host, "10.0.0.1");
  EXPECT_EQ(ParseListenAddress("localhost:80")->host, "127.0.0.1");
  EXPECT_EQ(ParseListenAddress("10.0.0.1:65535")->port, 65535);
}

TEST(ListenAddress, RefusesWhatTheServerWouldMisread) {
  for (const char* bad :
       {"", "10137", "host:", "a:65536", "a:-1", "a:80s", "::1:80", "1.2.3.256:80", "80,a:81"}) {
    EXPECT_FALSE(ParseListenAddress(bad).ok()) << bad;
  }
}

TEST(Gzip, IsUsedOnlyWhenTheClientAcceptsIt) {
  EXPECT_TRUE(AcceptsGzip("deflate, GZIP;q=0.5"));
  EXPECT_FALSE(AcceptsGzip("gzip;q=0"));
  EXPECT_FALSE(AcceptsGzip("br, notgzip"));
}

}  // namespace
}  // namespace accelstat
