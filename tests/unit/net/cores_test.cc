// CPU quotas, read from made-up /proc and /sys trees.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "base/rg-cores.h"

class CpuQuota : public testing::Test {
 protected:
  void TearDown() override {
    std::filesystem::remove_all(root);
    g_free(root);
  }

  void Write(const std::string &name, const char *text) {
    std::filesystem::path path = std::filesystem::path(root) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }

  char *root = g_dir_make_tmp("rowgate-cores-XXXXXX", nullptr);
};

TEST_F(CpuQuota, TheTightestAncestorCountsRoundedUp) {
  EXPECT_EQ(rg_read_cpu_quota(root), G_MAXUINT);
  Write("proc/self/cgroup", "0::/pods/one:two");
  Write("sys/fs/cgroup/pods/one:two/cpu.max", "max 100000");
  EXPECT_EQ(rg_read_cpu_quota(root), G_MAXUINT);
  Write("sys/fs/cgroup/pods/cpu.max", "250000 100000");
  EXPECT_EQ(rg_read_cpu_quota(root), 3U);
  Write("sys/fs/cgroup/pods/one:two/cpu.max", "1000 100000");
  EXPECT_EQ(rg_read_cpu_quota(root), 1U);
}

TEST_F(CpuQuota, AVersion1ContainerHasItsCgroupAtTheRoot) {
  Write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n0::/");
  Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000");
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(rg_read_cpu_quota(root), G_MAXUINT);
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(rg_read_cpu_quota(root), 4U);
}
