# The repository is its own tap, and the formula builds the tap's clone. See docs/install.md.
class Accelstat < Formula
  desc "Prometheus exporter and monitor for GPUs and NPUs"
  license "Apache-2.0"
  head "file://#{File.expand_path("..", __dir__)}", using: :git, branch: "main"

  depends_on "cmake" => :build
  depends_on "ninja" => :build
  depends_on "openssl@3"

  def install
    # The build fetches its libraries as archives that are pinned by their hashes.
    system "cmake", "-S", ".", "-B", "build", "-G", "Ninja", *std_cmake_args,
           "-DHOMEBREW_ALLOW_FETCHCONTENT=ON"
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
    bash_completion.install share/"bash-completion/completions/accelstat"
  end

  service do
    run [opt_bin/"accelstat", "serve"]
    keep_alive successful_exit: false
    error_log_path var/"log/accelstat.log"
  end

  test do
    address = "127.0.0.1:#{free_port}"
    pid = spawn bin/"accelstat", "serve", "--listen=#{address}"
    begin
      metrics = shell_output("curl -fsS --retry 10 --retry-connrefused http://#{address}/metrics")
      assert_match "accel_build_info", metrics
    ensure
      Process.kill "TERM", pid
      Process.wait pid
    end
  end
end
