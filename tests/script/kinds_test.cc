#include "server/model/script/kinds.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "server/model/checkpoint/label_space_file.h"
#include "tests/script/fake_decoder.h"

namespace sope {
namespace {

// sope-mini has no kinds, so one of its classes stands in for one.
LabelSpace StoolsAreChairs() {
  constexpr std::string_view kJson = R"({"format": 1, "classes": {"stool": {"kind_of": "chair"}}})";
  return ParseLabelSpace(std::array{LabelSpaceText{"kinds.json", kJson}}).value();
}

TEST(Kinds, AClassDoesNotLoseByBeingDivided) {
  const auto language = LanguageOf(kMini, {.task = "object", .labels = StoolsAreChairs()});
  const Grammar& grammar = language->grammar();
  Cursor cursor = grammar.Start();
  grammar.Accept(cursor,
                 grammar.FindChoice(cursor, language->tokenizer().Encode("bbox_0=Bbox")->at(0)));
  ASSERT_TRUE(grammar.InClass(cursor));
  const auto choice_of = [&](const std::string& name) {
    return grammar.FindChoice(cursor, language->tokenizer().Encode("(" + name)->at(0));
  };
  std::vector<float> logits(grammar.Choices(cursor).count, -50);
  logits.at(choice_of("table")) = std::log(0.4F);
  logits.at(choice_of("stool")) = std::log(0.35F);
  logits.at(choice_of("chair")) = std::log(0.25F);

  PoolKindLogits(grammar, cursor, language->class_groups(), logits);
  EXPECT_NEAR(std::exp(logits[choice_of("stool")]), 0.6, 1e-6);
  EXPECT_NEAR(std::exp(logits[choice_of("table")]), 0.4, 1e-6);
  EXPECT_EQ(std::exp(logits[choice_of("chair")]), 0);
}

TEST(Kinds, AKindIsReportedBesideItsClass) {
  Box stool = {.label = "stool"};
  Box table = {.label = "table", .runner_ups = {{"stool", 0.2F}}};
  SeparateKind(StoolsAreChairs(), stool);
  SeparateKind(StoolsAreChairs(), table);
  EXPECT_EQ(stool.label + "/" + stool.kind, "chair/stool");
  EXPECT_EQ(table.label + "/" + table.kind, "table/");
  EXPECT_EQ(table.runner_ups[0].label, "chair");
}

}  // namespace
}  // namespace sope
