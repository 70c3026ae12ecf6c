// The page of --report, as headless Chromium loads it.
#include "support/format.h"
#include "test/cli/shell.h"

namespace shoal::test {
namespace {

using testing::IsNotSubstring;
using testing::IsSubstring;

class Report : public Shell {
 protected:
  struct Loaded {
    std::string document;  // as the browser would write it out
    std::string console;
  };

  // No name resolves, so whatever a page asks for, nothing leaves the machine. Root must do without the
  // sandbox.
  Loaded load(const std::string& page) const {
    const Finished finished = sh(format(
        "HOME=$PWD timeout 100 chromium --headless $( ((EUID == 0)) && echo --no-sandbox) --disable-gpu "
        "--user-data-dir=profile --disable-background-networking --disable-component-update "
        "--no-proxy-server "
        "--host-resolver-rules='MAP * ~NOTFOUND' --enable-logging=stderr --dump-dom \"file://$PWD/{}\" 2>log "
        "&& "
        "sed -n /CONSOLE/p log >&2",
        page));
    EXPECT_EQ(finished.status, 0) << read("log");
    return {finished.out, finished.err};
  }
};

// Whether a plot follows the caption `title` in the section `heading`.
bool plots(const std::string& document, const std::string& heading, const std::string& title) {
  const size_t section = document.find(format("<h2>{}</h2>", heading));
  const size_t caption = document.find(format("<b>{}</b>", title), section);
  return section != std::string::npos && caption < document.find("<h2>", section + 1) &&
         document.find("<path", caption) < document.find("</figure>", caption);
}

TEST_F(Report, ItLoadsQuietlyWithItsPlotsAndTextStaysText) {
  const std::string model = "<i id=\"name\">.ppl";
  write(model, R"(
    data label: string;
    model {
      let scale ~ Uniform(0.5, 2);
      var x = [0.0];
      for t in 0..200 {
        push(x, sample(StudentT(5, x[t] / 2, scale)));
        observe sin(real(t)) ~ Normal(x[t + 1], 0.5);
        track level = x[t + 1];
      }
      let word ~ Choice([label, "</td></table><script>console.log('ran')</script>"]);
      return { scale, x, word };
    })");
  const std::string run = format(R"(shoal run '{}' --set 'label="<img src=a.png>"' --seed 1 )", model);
  output(run + "--method smc --particles 200 --report filter.html");
  write("chains.ppl", R"(model {
    var x = [0.0];
    for t in 0..2100 { push(x, sample(StudentT(5, x[t] / 2, 1))); observe 0 ~ Cauchy(x[t + 1], 1); }
    return { x, last: x[2100] };
  })");
  output("shoal run chains.ppl --seed 1 --method pimh --particles 10 --samples 10 --report chains.html");

  const auto [filter, console] = load("filter.html");
  EXPECT_EQ(console, "");
  EXPECT_TRUE(plots(filter, "Marginals", "scale"));
  EXPECT_TRUE(plots(filter, "Arrays and tracks", "x[]"));
  EXPECT_TRUE(plots(filter, "Arrays and tracks", "level@"));
  EXPECT_TRUE(plots(filter, "Checkpoints", "ESS"));
  EXPECT_TRUE(plots(filter, "Checkpoints", "Log likelihood"));
  EXPECT_PRED_FORMAT2(IsSubstring, "`scale` has collapsed", filter);
  EXPECT_PRED_FORMAT2(IsSubstring, "--seed 1 --method smc --particles 200", filter);
  for (const std::string tag : {"i id", "script", "img"}) {
    EXPECT_PRED_FORMAT2(IsNotSubstring, "<" + tag, filter);
    EXPECT_PRED_FORMAT2(IsSubstring, "&lt;" + tag, filter);
  }

  const Loaded chains = load("chains.html");
  EXPECT_EQ(chains.console, "");
  EXPECT_TRUE(plots(chains.document, "Chains", "last"));
  EXPECT_TRUE(plots(chains.document, "Checkpoints", "ESS"));

  // The page's policy refuses every request, with a line on the console. So a quiet console means none was
  // made.
  output("sed 's|</body>|<img src=\"a.png\"></body>|' filter.html > asking.html");
  EXPECT_PRED_FORMAT2(IsSubstring, "Content Security Policy", load("asking.html").console);
}

}  // namespace
}  // namespace shoal::test
