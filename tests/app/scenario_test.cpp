#include "xactsim/app/scenario/scenario.hpp"

#include <doctest/doctest.h>

#include "xactsim/app/scenario/files.hpp"
#include "xactsim/app/scenario/machines.hpp"
#include "xactsim/app/study/statistics.hpp"
#include "xactsim/app/study/sweep_plan.hpp"

namespace xactsim::app {
namespace {

using namespace std::chrono_literals;

class ScenarioFixture {
 protected:
  /// One group, "web", with `keys` added at the top level and then each --set.
  Scenario load(const std::string& keys, const std::vector<std::string>& sets = {}) const {
    const std::string text = "{\"clients\": {\"web\": {\"builtin\": \"select-only\"}},\n" + keys + "}";
    std::vector<Override> overrides;
    overrides.reserve(sets.size());
    for (const std::string& set : sets) {
      overrides.push_back(parse_override(set));
    }
    return make_scenario("s.json", Json::parse(text, "s.json"), files, registry, overrides);
  }

  std::string error_of(const std::string& keys, const std::vector<std::string>& sets = {}) const {
    try {
      load(keys, sets);
    } catch (const sim::InputError& error) {
      return error.what();
    }
    return "no error";
  }

  postgres::Settings settings_from_conf(const std::string& text) {
    files["pg.conf"] = text;
    return load(R"("postgres": {"conf": "pg.conf"})").experiment.cluster.primary.settings;
  }

  strategies::Registry registry = strategies::Registry::built_in();
  std::map<std::string, std::string> files;
};

std::string axis_values(const char* text) { return Json::array(parse_axis(text).values).dump(); }

TEST_CASE_FIXTURE(ScenarioFixture, "only clients is required, and every default is filled in") {
  const Json document = load(R"("duration": "1s")").document;
  CHECK(document.at_path("postgres.version") == 17);
  CHECK(document.at_path("strategy.subtrans") == "always-set");
  CHECK(document.at_path("strategy.xip_search") == "simd");
  CHECK(document.at_path("schema.pgbench_scale") == 1);
  CHECK(document.at_path("clients.web.count") == 1);
  CHECK(document.at_path("clients.web.protocol") == "simple");
  CHECK(document["interval"] == "100ms");
}

TEST_CASE_FIXTURE(ScenarioFixture, "every built-in scenario loads, and its filled form loads to the same") {
  for (const std::string& name : builtin_scenarios()) {
    CAPTURE(name);
    const Scenario first = load_scenario(name, {}, registry);
    CHECK(make_scenario(name, first.document, first.embedded, registry).document.dump() == first.document.dump());
  }
}

TEST_CASE_FIXTURE(ScenarioFixture, "every built-in profile gives every cost") {
  for (const auto& profile : builtin_profiles().members()) {
    CHECK(load("", {"machine.profile=" + profile.key}).costs.size() == machine::cost_table().size());
  }
}

TEST_CASE_FIXTURE(ScenarioFixture, "other spellings of a value give the same scenario") {
  CHECK(load(R"("duration": 0.5, "strategy": {"subtrans": "Always_Set"}, "postgres": {"version": "15.4"})",
             {"clients.web.count=\"64\"", "clients.web.builtin=SELECT"})
            .document.dump() ==
        load(R"("duration": "500ms", "postgres": {"version": 15, "minor_version": 4})", {"clients.web.count=64"})
            .document.dump());
}

TEST_CASE_FIXTURE(ScenarioFixture, "an error names the file, the line, the key and the fix") {
  CHECK(error_of("\"machine\": {\n\"coers\": 4}")
            .starts_with(R"(s.json:3: machine.coers: unknown key "coers"; did you mean "cores"?)"));
  CHECK(error_of(R"("duration": "10 parsecs")").starts_with("s.json:2: duration: expected a time"));
  CHECK(error_of(R"("format": 2)").starts_with("s.json:2: format: this xactsim reads format 1"));
  CHECK(error_of("", {"clients.web.count=-1"}) == "--set clients.web.count: must be at least 0, not -1");
  CHECK(error_of("", {"clients.wbe.count=2"})
            .starts_with(R"(--set clients.wbe.count: unknown group "wbe"; did you mean "web"?)"));
  CHECK(error_of("", {"clients.web.rtae=null"}).starts_with("--set clients.web.rtae: unknown key"));
  CHECK(error_of("", {"clients.web.after=web"}).ends_with("cycle: web after web"));
}

TEST_CASE_FIXTURE(ScenarioFixture, "a bare name is a top-level key or else a declared parameter, and null removes") {
  const Scenario scenario =
      load(R"("parameters": {"n": 1, "seed": 5}, "duration": 1)", {"n=8", "seed=3", "duration=null"});
  CHECK(scenario.experiment.parameters == workload::Parameters{{"n", "8"}, {"seed", "5"}});
  CHECK(scenario.experiment.seed == 3);
  CHECK(!scenario.experiment.duration);
  CHECK(error_of("", {"n=8"}).starts_with("--set n: unknown key or parameter"));
}

TEST_CASE_FIXTURE(ScenarioFixture, "parameters stand in weights, rates and start times") {
  const workload::Group group =
      load(R"("parameters": {"w": 3, "t": 20})",
           {R"(clients.web={"builtin": ["select-only@:w", "tpcb-like"], "rate": ":w", "start": ":t ms"})"})
          .experiment.groups[0];
  CHECK(group.scripts[0].weight == 3);
  CHECK(group.rate == 3.0);
  CHECK(group.start == 20ms);
}

TEST_CASE_FIXTURE(ScenarioFixture, "a variant sets several keys at once") {
  const Scenario scenario =
      load(R"("variants": {"old": {"postgres.version": 13, "clients.web.count": 9}})", {"variant=old"});
  CHECK(scenario.experiment.cluster.primary.version == 13);
  CHECK(scenario.experiment.groups[0].count == 9);
}

TEST_CASE_FIXTURE(ScenarioFixture, "vcpus are hardware threads") {
  CHECK(load("", {"machine.vcpus=16"}).experiment.cluster.primary.machine.cores == 8);
  CHECK(load("", {"machine.vcpus=3"}).experiment.cluster.primary.machine.threads_per_core == 1);
  CHECK(error_of("", {"machine.vcpus=4", "machine.cores=8"}).starts_with("--set machine.vcpus: must equal"));
}

TEST_CASE_FIXTURE(ScenarioFixture, "a group on the standby implies one, which differs only where it says so") {
  const postgres::ClusterConfig cluster =
      load(R"("machine": {"cores": 4}, "strategy": {"lock_replay": "list"})",
           {"clients.web.server=standby", "standby.settings.hot_standby_feedback=on"})
          .experiment.cluster;
  CHECK(cluster.standby->machine.cores == 4);
  CHECK(cluster.standby->strategy.lock_replay == postgres::LockReplay::list);
  CHECK(cluster.standby->settings.hot_standby_feedback == 1);
  CHECK(cluster.primary.settings.hot_standby_feedback == 0);
  CHECK(load("", {"clients.web.server=standby"}).experiment.cluster.standby.has_value());
}

TEST_CASE_FIXTURE(ScenarioFixture,
                  "postgresql.conf has units, quotes, comments and includes, and the last value wins") {
  files["more.conf"] = "deadlock_timeout \"2min\"\nfsync\u00A0= f";
  const postgres::Settings settings = settings_from_conf(
      "shared_buffers = 1MB\nShared_Buffers='1.5 GB' # big\nlog_line_prefix = 'it''s # \\' '\ninclude 'more.conf'\n"
      "include_if_exists 'absent.conf'\nwork_mem = 4MB");
  CHECK(settings.shared_buffers == 3 * 512 * 128);
  CHECK(settings.deadlock_timeout_ms == 120'000);
  CHECK(settings.fsync == 0);
  CHECK_THROWS_AS(settings_from_conf("include 'pg.conf'"), sim::InputError);
}

TEST_CASE_FIXTURE(ScenarioFixture,
                  "a table of pg_settings is read in its own units, and says which version it is from") {
  for (const char* text : {"name,setting,unit\nshared_buffers,4096,8kB\nserver_version,\"14.2 (Debian)\",\n",
                           "Setting;Name\n4096;shared_buffers\n14.2;server_version",
                           " name | setting\n------+-----\n shared_buffers | 32MB\n server_version | 14\n(2 rows)\n"}) {
    CHECK(settings_from_conf(text).shared_buffers == 4096);
    CHECK(load(R"("postgres": {"conf": "pg.conf"})").experiment.cluster.primary.version == 14);
  }
}

TEST_CASE_FIXTURE(ScenarioFixture, "settings that the model does not use are listed, but their values are not kept") {
  files["pg.conf"] = "primary_conninfo = 'password=hunter2'\nfsync = off";
  const Scenario scenario = load(R"("postgres": {"conf": "pg.conf"})");
  CHECK(scenario.settings_unused == std::vector<std::string>{"primary_conninfo"});
  CHECK(scenario.embedded.at("pg.conf") == "primary_conninfo = ''\nfsync = 'off'\n");
}

TEST_CASE_FIXTURE(ScenarioFixture, "a setting that the version lacks names the version that has it") {
  CHECK(
      error_of("", {"postgres.version=16", "postgres.settings.subtransaction_buffers=64"}).find("came in version 17") !=
      std::string::npos);
  CHECK(error_of("", {"postgres.settings.synchronous_comit=off"}).find("did you mean \"synchronous_commit\"") !=
        std::string::npos);
}

TEST_CASE("ranges include both ends, and a step of x2 doubles") {
  CHECK(axis_values("n=0:24:8") == "[0,8,16,24]");
  CHECK(axis_values("n=1:10:x2") == "[1,2,4,8,10]");
  CHECK(axis_values("n=0.1:0.4:0.1") == "[0.1,0.2,0.3,0.4]");
  CHECK(axis_values("n=3:1:-1,7") == "[3,2,1,7]");
  CHECK(axis_values("n=5:5:1") == "[5]");
  CHECK(axis_values("n=10ms:30ms:10ms") == R"(["10ms","20ms","30ms"])");
  CHECK(axis_values(R"(n=csn,["a","b"],"c,d",true)") == R"(["csn",["a","b"],"c,d",true])");
}

TEST_CASE("a range that never ends, or is too long, is refused at once") {
  for (const char* text : {"n=0:8:0", "n=0:8:x2", "n=1:8:x1", "n=8:0:1", "n=0:1e15:1", "n=0:8", "n=", "n=1,,2", "n"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_axis(text), sim::InputError);
  }
}

TEST_CASE("the first key varies slowest") {
  const SweepPlan plan{{parse_axis("a=1,2"), parse_axis("b=x,y,z")}};
  CHECK(plan.size() == 6);
  CHECK(plan.label_at(1) == "a=1 b=y");
  CHECK(plan.label_at(3) == "a=2 b=x");
}

TEST_CASE("shards numbered from 0 or from 1 cover each point once") {
  CHECK(Shard::parse("1/3").owns(0));
  CHECK(Shard::parse("2/3").owns(4));
  CHECK(Shard::parse("3/3").first == Shard::parse("0/3").first);
  CHECK_THROWS_AS(Shard::parse("4/3"), sim::InputError);
}

TEST_CASE("a 95% interval is Student's t times the standard error") {
  // The standard deviations are 1 and sqrt(11); t is 4.303 for 2 degrees of freedom and 2.228 for 10.
  CHECK(estimate_mean(std::vector{1.0, 2.0, 3.0}).half_width == doctest::Approx(4.303 / 1.7320508).epsilon(0.001));
  CHECK(estimate_mean(std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).half_width ==
        doctest::Approx(2.228).epsilon(0.001));
}

}  // namespace
}  // namespace xactsim::app
