#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "support/format.h"
#include "test/data/read.h"

namespace shoal::test {
namespace {

using testing::IsSubstring;

std::string csv(const std::string& declarations, const std::string& text, char decimal = 0) {
  return read(declarations, {{"d.csv", text}}, {.decimal = decimal});
}

TEST(Table, ReadsTheSameHoweverItWasSaved) {
  for (const std::string text : {
           "day,flow_rate,wet\n1,1200.5,true\n2,,false\n3,-0.25,true\n",
           "\uFEFFday,flow_rate,wet\r\n1,1200.5,TRUE\r\n2,NA,FALSE\r\n3,-0.25,TRUE",
           "day,flow_rate,wet\r1,1200.5,1\r2,#N/A,0\r3,-.25,1\r",
           "\"\",\"day\",\"flow.rate\",\"wet\"\n\"1\",1,1200.5,T\n\"2\",2,NA,F\n\"3\",3,-0.25,T\n",
           "\"day\"\t\"flow.rate\"\t\"wet\"\n\"a\"\t1\t1200.5\tTRUE\n\"b\"\t2\tNA\tFALSE\n\"c\"\t3\t-0."
           "25\tTRUE\n",
           ",day,flow_rate,wet\n0,1.0,1200.5,True\n1,2.0,,False\n2,3.0,-2.5e-1,True\n",
           "sep=;\nDay;Flow Rate;WET\n1;1.200,5;yes\n2;;no\n3;\u22120,25;yes\n",
           "The \"river\", by day,,\nday\n,,\n day , flow rate , wet \n\n1, \"1,200.5\" ,true\n,,\n2, "
           ",false\n"
           "3,-0.25,true\n,,\n\n",
           "wet,note,flow_rate,day,,\ntrue,\"a,\n\"\"b\",1 "
           "200.5,1,,\nfalse,caf\xE9,NaN,2,,\ntrue,5\",-0.25,+3,,\n",
           "day,flow_rate,wet\n1,\"1200,5\",true\n2,\"\",false\n3,\"-0,25\",true\n",
       }) {
    EXPECT_EQ(csv("data day: [int]; data flow_rate: [real?]; data wet: [bool];", text),
              "day=[1,2,3] flow_rate=[1200.5,null,-0.25] wet=[true,false,true]")
        << text;
  }
}

TEST(Table, FillsRecordsEnumsAndScalars) {
  EXPECT_EQ(csv("type Arm = Drug | Placebo; data dose: real;"
                "data rows: [{ id: string, arm: Arm, note: string?, age: int? }];",
                "id,arm,dose,note\n007,Placebo,2.5,NA\nNA,Drug,2.5,\"NA\"\n\" \"\"q\",Drug,,x\n"),
            R"(dose=2.5 rows=[{"id":"007","arm":{"type":"Placebo"},"note":null,"age":null},)"
            R"({"id":"NA","arm":{"type":"Drug"},"note":"NA","age":null},)"
            R"({"id":" \"q","arm":{"type":"Drug"},"note":"x","age":null}])");
  EXPECT_EQ(
      read("data a: [{ x: int }]; data b: [{ x: int }];", {{"a=1.csv", "x\n1\n"}, {"b=2.csv", "x\n2\n"}}),
      R"(a=[{"x":1}] b=[{"x":2}])");
  EXPECT_EQ(csv("data n: [int]; data N: [int]; data λ: [int];", "N,n,Λ\n1,2,3\n"), "n=[2] N=[1] λ=[3]");
  EXPECT_EQ(csv("data y: [real];", "y\n"), "y=[]");
}

TEST(Table, DataThatSpellsANameIsNoHeader) {
  EXPECT_EQ(csv("data a: [string]; data b: [string];", "a,b\nA,B\nC,D\n"), R"(a=["A","C"] b=["B","D"])");
  EXPECT_EQ(csv("data t: [int];", "t,wet\n1,T\n2,F\n3,F\n"), "t=[1,2,3]");
  EXPECT_EQ(csv("data t: [int];", "t\twet\nr1\t1\tT\nr2\t2\tF\n"), "t=[1,2]");
  EXPECT_EQ(csv("data x: [string];", "x\nx\no\n"), R"(x=["x","o"])");
  EXPECT_EQ(csv("data flow: [int];", "Flow,\nday,flow\n1,5\n"), "flow=[5]");
}

TEST(Table, AnOptionalFieldThatMayBeMisspeltIsNamed) {
  EXPECT_EQ(csv("data rows: [{ a: int, seen: int? }];", "a,Seen (n)\n1,2\n"),
            R"(rows=[{"a":1,"seen":null}] warning: d.csv:1: there is no column for `seen`, so all of `rows` )"
            "have `none` there");
}

TEST(Table, ATotalIsNotTakenForData) {
  for (const std::string footer : {"Total,3\n", "\nSUM:,3\nsd,1\n", "\"Grand total\",3", "Total (all),3",
                                   "Total of sites,3", "Mean (sd),3"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, "looks like a summary",
                        csv("data n: [int];", "site,n\na,1\nb,2\n" + footer));
  }
  EXPECT_EQ(csv("data n: [int];", "what,n\nsd,1\nmean,2\nsd,3\nmean,4\n"), "n=[1,2,3,4]");
  EXPECT_EQ(csv("data n: [int];", "site,n\na,1\nb,2\nMean Creek,3\n"), "n=[1,2,3]");
}

TEST(Table, AnEmptyRowIsMissingOnlyWhereNothingElseCouldSaySo) {
  EXPECT_EQ(csv("data y: [real?];", "y\n1\n\n2\n\n"), "y=[1,null,2]");
  EXPECT_EQ(csv("data y: [real?];", "y\n1\n\"\"\n"), "y=[1,null]");
  EXPECT_EQ(csv("data y: [real];", "y\n\n1\n2\n\n"), "y=[1,2]");
  EXPECT_EQ(csv("data y: [real];", "y\n1\n\n2\n"), "y=[1,2] warning: d.csv:3: this empty row is skipped");
  EXPECT_PRED_FORMAT2(IsSubstring, "y=[null,null,2] warning: d.csv:3: this empty row counts as missing",
                      csv("data y: [real?];", "y\nNA\n\n2\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "`y[1]` must be real", csv("data y: [real];", "y\n1\n\"\"\n2\n"));
  EXPECT_EQ(csv("data y: [real?];", "t,y\n1,1\n,\n2,\n,\n"), "y=[1,null]");
  EXPECT_EQ(csv("data x: [int?]; data y: [int?];", "x,y\n1,1\n,\n\n2,2\n"), "x=[1,null,2] y=[1,null,2]");
  EXPECT_PRED_FORMAT2(IsSubstring, "d.csv:3:1: the empty rows at the end",
                      csv("data x: [int?]; data y: [int?];", "x,y\n1,1\n,\n"));
}

TEST(Table, NeverGuessesTheDecimalMark) {
  const std::string y = "data y: [real];";
  EXPECT_EQ(csv(y, "y\n1,5\n2,125\n"), "y=[1.5,2.125]");
  EXPECT_EQ(csv(y, "t,y\n1,1.125\n"), "y=[1.125]");
  EXPECT_EQ(csv(y, "t;y\n1;1,125\n"), "y=[1.125]");
  EXPECT_EQ(csv(y, "t;y\n1;1.125\n2;0.5\n"), "y=[1.125,0.5]");
  EXPECT_EQ(csv(y, "t;y\n1;1.125\n2;0,5\n"), "y=[1125,0.5]");
  EXPECT_EQ(csv(y, "t;y\n1;1.125\n"),
            "d.csv:2:3: \"1.125\" in column `y` could be 1.125 or 1125 (say which the decimal mark is, with "
            "--decimal point or --decimal comma)");
  EXPECT_PRED_FORMAT2(IsSubstring, "could be 1125 or 1.125", csv(y, "t,y\n1,\"1,125\"\n"));
  EXPECT_EQ(csv(y, "t;y\n1;1.125\n", '.'), "y=[1.125]");
  EXPECT_EQ(csv(y, "t;y\n1;1.125\n", ','), "y=[1125]");
}

TEST(Table, NamesTheCauseOfARefusal) {
  const std::string y = "data y: [real];";
  EXPECT_EQ(csv(y, "t,y\n1,2\n2,12%\n"),
            "d.csv:3:3: `y[1]` must be real for the model, but the data has the text \"12%\"");
  EXPECT_PRED_FORMAT2(IsSubstring, "declare them as `real?`", csv(y, "t,y\n1,\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "d.csv:2:1: this row has 3 cells, but the header has 2",
                      csv(y, "t,y\n1,2,5\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "d.csv:3:1: this row has 1 cell,", csv(y, "t,y\n1,2\nSource: us\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "d.csv:2:3: this quoted cell", csv(y, "t,y\n1,\"2\n2,3\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "d.csv:1:3: two columns match `y`", csv(y, "y,y\n1,2\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "does not read \"yy\" in d.csv", csv(y + "data t: [int];", "t,yy\n1,2\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "it looks for y", csv(y, "a,b\n1,2\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "`rows` need `b`", csv("data rows: [{ a: int, b: int }];", "a,c\n1,2\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "d.csv:3:3: `rows[1].b` must be int",
                      csv("data rows: [{ a: int, b: int }];", "a,b\n1,2\n3,x\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "`b: [int]`, which a table cannot fill",
                      csv("data rows: [{ a: int, b: [int] }];", "a,b\n1,2\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "one value for `k`", csv("data k: int = 1;", "k\n1\n2\n"));
}

RC_GTEST_PROP(Table, QuotedTextSurvives, ()) {
  const auto cells = *rc::gen::container<std::vector<std::string>>(
      rc::gen::container<std::string>(rc::gen::elementOf(std::string("a ,;\t\n\"'1"))));
  const char separator = *rc::gen::elementOf(std::string(",;\t"));
  std::string table = format("n{}text\n", separator);
  std::string array;
  for (const std::string& cell : cells) {
    table += format("1{}\"", separator);
    array += array.empty() ? "\"" : ",\"";
    for (const char byte : cell) {
      table += std::string(byte == '"' ? 2 : 1, byte);
      array += format("\\u{:04x}", int{byte});
    }
    table += "\"\r\n";
    array += '"';
  }
  const std::string declaration = "data text: [string];";
  RC_ASSERT(csv(declaration, table) == read(declaration, {{"text=d.json", "[" + array + "]"}}));
}

}  // namespace
}  // namespace shoal::test
