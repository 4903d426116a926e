class Ultracodex < Formula
  desc "Hand tasks to Codex workers and get short, verified results"
  homepage "@HOMEPAGE@"
  url "@URL@"
  sha256 "@SHA256@"
  license "MIT"

  depends_on "pkgconf" => :build
  depends_on "cjson"
  depends_on "cmark"
  depends_on "glib"
  depends_on "libgit2"
  depends_on "libmicrohttpd"

  def install
    system "make", "install", "DESTDIR=#{buildpath}/stage", "PREFIX=/", "PLUGIN_DIR=/plugin"
    libexec.install "stage/plugin" => "ultracodex"
    bin.install_symlink Dir[libexec/"ultracodex/bin/ucx-*"]
    prefix.install "stage/share"
  end

  def caveats
    <<~TEXT
      Codex is installed separately. For Claude Code's plugin:
        mkdir -p ~/.claude/skills && ln -s #{opt_libexec}/ultracodex ~/.claude/skills/
      Then run ucx-doctor.
    TEXT
  end

  test do
    system bin/"ucx-config", "set", "max", "3"
    assert_equal "3", shell_output("#{bin}/ucx-config get max").strip
  end
end
